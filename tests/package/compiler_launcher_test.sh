#!/usr/bin/env bash
# Weft builds when CC is a command of several words.
source "$(dirname "$0")/support.sh"

export CC="ccache gcc" CCACHE_DIR=$PWD/cache
build_project "$snapshot" build -DCMAKE_BUILD_TYPE=Debug -DWEFT_TESTS=OFF
expect_output $'cache_miss\t[1-9]' ccache --print-stats
expect_module "$PWD/build/lib/lua/5.1"
