#!/usr/bin/env bash
# Both shared libraries keep the release's binary interface, and the headers keep its constants.
source "$(dirname "$0")/support.sh"

for library in libweft libweft-lua; do
  abidw "$release/lib/$library.so" >release.xml
  abidw "$present/lib/$library.so" >present.xml
  for version in release present; do
    luajit "$root/tests/compat/promised.lua" release.xml "$version.xml" >"$version.abi"
  done
  grep -q "<var-decl name='threads'" release.abi || die "abidw found no public types in $library"
  abidiff --no-default-suppression --no-added-syms --leaf-changes-only release.abi present.abi ||
    die "$library breaks programs that were compiled for the release"
done

# A program holds the values of enumerators and macros, most of which abidiff cannot see. Versions
# and limits may change; one that sizes a struct has been compared above.
{
  echo '#include <weft/lua.h>'
  echo '#include <stdio.h>'
  echo 'int main(void) {'
  {
    cc -E -P "-I$release/include" "$release/include/weft/lua.h" | grep -oE '\bWEFT_[A-Z0-9_]+'
    cc -E -dM "-I$release/include" "$release/include/weft/lua.h" |
      sed -nE 's/^#define (WEFT_\w+) (\(|[0-9]|UINT).*/\1/p'
  } | sort -u | grep -vE '^WEFT_(VERSION|MAX_)' | sed 's/.*/printf("& %lld\\n", (long long)&);/'
  echo '}'
} >constants.c
quietly cc "-I$release/include" constants.c -o release_constants
quietly cc "-I$present/include" constants.c -o present_constants
expect_output "WEFT_ERROR_ARGUMENT 1" ./release_constants
diff <(./release_constants) <(./present_constants) || die "those constants have changed their values"
