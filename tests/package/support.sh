# shellcheck shell=bash
# What the package tests share. scripts/test-packages runs each of them in an empty directory.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/expect.sh"

# A git repository with a copy of the checkout, and the directory of the archive and the .deb.
snapshot=${WEFT_TEST_SNAPSHOT:?run this through scripts/test-packages}
packages=${WEFT_TEST_PACKAGES:?}
consumer=$snapshot/tests/package/consumer
unset LUA_PATH LUA_CPATH LD_LIBRARY_PATH

# Unpacks the archive where it was never installed, and sets $prefix and $libdir.
unpack_archive() {
  prefix="$PWD/moved prefix"
  mkdir "$prefix"
  tar -xzf "$packages"/weft-*.tar.gz -C "$prefix" --strip-components=1
  # shellcheck disable=SC2034 # It is for the caller.
  libdir=$(dirname "$(find "$prefix" -name libweft.a)")
}

# expect_consumer_tests BUILD COUNT: the consumer's tests pass, and there are no others.
expect_consumer_tests() {
  expect_output " 0 tests failed out of $2"$'\n' ctest --test-dir "$1" --output-on-failure
}

# expect_module DIRECTORY: plain luajit runs a parallel system with the weft.so that is there.
expect_module() {
  quietly env "LUA_CPATH=$1/?.so" "GAME=$consumer/game.lua" luajit -e '
    local world = require("weft").world({ threads = 2 })
    local schedule = world:load(os.getenv("GAME"))
    assert(schedule:run(0.5))
    schedule:close()
    world:close()'
}

# expect_colony COMMAND [OPTION...]: that weft command runs a copy of the colony.
expect_colony() {
  cp -R "$snapshot/examples" .
  expect_output delivered "$1" run examples/ants/main.lua --ticks 5 --threads 2 -- "${@:2}"
}

# expect_c_hosts PREFIX: copies of the C examples build against that installation, and run.
expect_c_hosts() {
  local example
  for example in embed c_only; do
    cp -R "$snapshot/examples/$example" "$example"
    build_project "$example" "$example/build" "-DCMAKE_PREFIX_PATH=$1"
  done
  expect_output "10000 balls" embed/build/embed embed/game.lua 20
  expect_output "[0-9]+ sparks" c_only/build/c_only
}
