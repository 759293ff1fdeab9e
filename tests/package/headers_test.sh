#!/usr/bin/env bash
# Each installed header compiles alone, as C11 and as C++17, without warnings.
source "$(dirname "$0")/support.sh"

unpack_archive
flags=(-fsyntax-only "-I$prefix/include" -Werror -Wall -Wextra -Wpedantic -Wshadow -Wconversion
  -Wcast-qual -Wundef)

for header in "$prefix"/include/weft/*.h; do
  # Twice, for the include guard. ISO C wants one declaration, which a header may lack.
  include="#include <weft/${header##*/}>"
  printf '%s\n' "$include" "$include" 'extern int declared;' >alone.c
  for compiler in gcc clang; do
    quietly "$compiler" -std=c11 -Wstrict-prototypes "${flags[@]}" alone.c
  done
  for compiler in g++ clang++; do
    quietly "$compiler" -std=c++17 -x c++ "${flags[@]}" alone.c
  done
done

# A declaration outside extern "C" would compile, and then not link.
cat >linked.cpp <<'END'
#include <weft/lua.h>
int main() { return weft_version() != WEFT_VERSION || weft_host_close(nullptr) != WEFT_OK; }
END
quietly g++ -std=c++17 "-I$prefix/include" linked.cpp "-L$libdir" -lweft-lua -lweft -o linked
quietly env "LD_LIBRARY_PATH=$libdir" ./linked
