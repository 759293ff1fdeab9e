# shellcheck shell=bash disable=SC2034 # The variables are for the tests.
# What the compatibility tests share. scripts/test-compat runs each of them in an empty directory.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/expect.sh"

# The release's sources, and the prefixes in which the release and this checkout are installed.
release_source=${WEFT_RELEASE_SOURCE:?run this through scripts/test-compat}
release=${WEFT_RELEASE_PREFIX:?}
present=${WEFT_PRESENT_PREFIX:?}
unset LUA_PATH LUA_CPATH LD_LIBRARY_PATH

# run_release_specs SPEC... runs specs of the release, from a copy of its sources in the working
# folder, on the present module and command. The native bodies are those that the release compiled.
run_release_specs() {
  mkdir modules
  cp "$present/lib/lua/5.1/weft.so" "$release/lib/lua/5.1/weft_examples.so" modules
  env CI=true "WEFT_SOURCE_DIR=$PWD" "WEFT_BUILD_DIR=$present" "LUA_CPATH=$PWD/modules/?.so;;" \
    xargs -n 1 -P "$jobs" busted --lua=luajit <<<"$*"
}
