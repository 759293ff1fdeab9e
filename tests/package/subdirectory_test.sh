#!/usr/bin/env bash
# add_subdirectory gives the core alone, with neither Lua nor threads, and installs nothing.
source "$(dirname "$0")/support.sh"

build_project "$consumer" build "-DWEFT_DIRECTORY=$snapshot" -DWEFT_LUA=OFF -DWEFT_THREADS=OFF
expect_consumer_tests build 3
expect_output "threads: 1" build/use_core

! grep LUAJIT_ build/CMakeCache.txt || die "the build looked for LuaJIT"
[[ $(nm -u build/weft/lib/libweft.a) != *pthread_* ]] || die "the core still uses threads"

quietly cmake --install build --prefix "$PWD/prefix"
[[ ! -e prefix ]] || die "Weft installed itself with the user's project"
