#!/usr/bin/env bash
# The CPack archive works wherever it is unpacked.
source "$(dirname "$0")/support.sh"

unpack_archive

[[ -s $prefix/share/weft/meta/weft.lua ]] || die "the annotations are not installed"
if grep -rlIF -e "$root" -e "$build_root" -e /usr/local "$prefix"; then
  die "those files hold a path of the build or of the first prefix"
fi

expect_colony "$prefix/bin/weft" --native
expect_module "$prefix/lib/lua/5.1"
expect_c_hosts "$prefix"
