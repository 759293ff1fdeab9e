#!/usr/bin/env bash
# A project that fetches Weft builds only what it links, and the command if it asks for that.
source "$(dirname "$0")/support.sh"

mkdir project
cat >project/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.21)
project(game LANGUAGES C)
include(FetchContent)
FetchContent_Declare(weft GIT_REPOSITORY "file://$snapshot" GIT_TAG main)
FetchContent_MakeAvailable(weft)
add_executable(game "$consumer/use_core.c")
target_link_libraries(game PRIVATE weft::core)
END
build_project project build
expect_output "threads: 4" build/game

built=build/_deps/weft-build
outputs=$(find "$built" -type f \( -name '*.a' -o -name '*.so*' -o -name weft -o -name generated.c \))
[[ $outputs == "$built/lib/libweft.a" ]] || die "more than the static core was built: $outputs"

quietly cmake --build build --parallel "$jobs" --target weft_cli weft_module
expect_colony "$built/bin/weft"
expect_module "$built/lib/lua/5.1"
