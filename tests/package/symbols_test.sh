#!/usr/bin/env bash
# The shared libraries export what the headers declare, and nothing else.
source "$(dirname "$0")/support.sh"

unpack_archive

# declared MACRO: the functions that the installed headers mark with it.
declared() {
  cat "$prefix"/include/weft/*.h | grep -v '^#' | tr '\n' ' ' |
    grep -oE "\b$1 [^(;]*\(" | grep -oE '\w+\($' | tr -d '(' | sort
}

defined() {
  nm --defined-only --extern-only "$@" | awk 'NF == 3 { print $3 }' | sort -u
}

diff <(declared WEFT_API) <(defined -D "$libdir/libweft.so") ||
  die "libweft.so (>) differs from the headers (<)"
diff <(echo luaopen_weft && declared WEFT_LUA_API) <(defined -D "$libdir/libweft-lua.so") ||
  die "libweft-lua.so (>) differs from the header (<)"
diff <(echo luaopen_weft) <(defined -D "$prefix/lib/lua/5.1/weft.so") ||
  die "weft.so (>) exports more than its entry point"

# An archive cannot hide a symbol from the linker, so the prefix keeps it out of the user's way.
if defined "$libdir"/libweft*.a | grep -vE '^(weft_|luaopen_weft$|DW\.ref\.)'; then
  die "the static libraries define those symbols without the weft_ prefix"
fi
[[ $(readelf -S "$libdir"/libweft*.a) != *.gnu.lto_* ]] ||
  die "the static libraries hold LTO objects, which tie users to one compiler"
[[ $(readelf -d "$prefix/lib/lua/5.1/weft.so") != *luajit* ]] ||
  die "weft.so would load a second LuaJIT"
