#!/usr/bin/env bash
# FetchContent builds and installs Weft from a git URL, and brings no tests or flags along.
source "$(dirname "$0")/support.sh"

prefix=$PWD/prefix
build_project "$consumer" build "-DWEFT_URL=file://$snapshot" -DWEFT_INSTALL=ON \
  "-DCMAKE_INSTALL_PREFIX=$prefix"
expect_consumer_tests build 6

grep -qx 'CMAKE_BUILD_TYPE:STRING=' build/CMakeCache.txt || die "Weft chose the build type"
if grep '"command".*/use_[a-z]*\.c"' build/compile_commands.json | grep -E ' -(f|W|O|D|std)'; then
  die "Weft added flags to the user's code"
fi
if grep -E ' -W|"file".*/weft-src/(tests|examples)/' build/compile_commands.json; then
  die "Weft brought its warnings, tests or examples"
fi

quietly cmake --install build
rm -rf build
expect_colony "$prefix/bin/weft"
expect_failure 'weft_examples\.so.*LUA_CPATH' "$prefix/bin/weft" run examples/ants/main.lua -- --native
expect_module "$prefix/lib/lua/5.1"
expect_c_hosts "$prefix"
