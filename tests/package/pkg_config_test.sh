#!/usr/bin/env bash
# pkg-config alone gives the flags for both libraries.
source "$(dirname "$0")/support.sh"

unpack_archive
export PKG_CONFIG_PATH=$libdir/pkgconfig

# compile PROGRAM SOURCE PKG_CONFIG_ARGUMENTS [FLAG...]; xargs undoes pkg-config's quoting.
compile() {
  local program=$1 source=$2 query
  read -r -a query <<<"$3"
  shift 3
  pkg-config --cflags --libs "${query[@]}" | xargs cc "$@" -o "$program" "$consumer/$source"
}

compile core_shared use_core.c weft
expect_output "threads: 4" env "LD_LIBRARY_PATH=$libdir" ./core_shared
quietly compile core_static use_core.c "--static weft" -static
expect_output "threads: 4" ./core_static

compile lua_shared use_lua.c weft-lua
cp "$consumer/game.lua" .
quietly env "LD_LIBRARY_PATH=$libdir" ./lua_shared

# A host finds the colony's native body where it finds any C module.
colony=("$prefix/share/weft/examples/ants/main.lua" --ants 1000)
compile host_shared run_script.c weft-lua
quietly compile host_static run_script.c "--static weft-lua" -static
for host in host_shared host_static; do
  run=(env "LD_LIBRARY_PATH=$libdir" "./$host" "${colony[@]}")
  expect_output delivered "${run[@]}"
  expect_failure 'weft_examples\.so.*LUA_CPATH' "${run[@]}" --native
  LUA_CPATH="$prefix/lib/lua/5.1/?.so" expect_output delivered "${run[@]}" --native
done
