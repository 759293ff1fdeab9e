#!/usr/bin/env bash
# `luarocks make` installs the module and the command.
source "$(dirname "$0")/support.sh"

git clone -q "$snapshot" source
tree=$PWD/tree
(cd source && quietly env "CMAKE_BUILD_PARALLEL_LEVEL=$jobs" luarocks make --lua-version 5.1 --tree "$tree")
rm -rf source

expect_module "$tree/lib/lua/5.1"
expect_colony "$tree/bin/weft" --native
