#!/usr/bin/env bash
# find_package gives each library in both kinds, and checks versions and components.
source "$(dirname "$0")/support.sh"

unpack_archive
export CMAKE_PREFIX_PATH=$prefix
version=$(PKG_CONFIG_PATH=$libdir/pkgconfig pkg-config --modversion weft)

links_shared() {
  [[ $(readelf -d "$1") == *libweft* ]]
}

build_project "$consumer" default "-DWANTED_VERSION=$version" "-DWANTED_COMPONENTS=core;lua"
expect_consumer_tests default 6
build_project "$consumer" shared -DWEFT_SHARED=ON
for library in core lua; do
  ! links_shared "default/use_$library" || die "weft::$library is not static by default"
  ! links_shared "default/use_${library}_static" || die "weft::${library}_static is shared"
  links_shared "default/use_${library}_shared" || die "weft::${library}_shared is static"
  links_shared "shared/use_$library" || die "weft::$library ignores WEFT_SHARED"
done

expect_failure "version: $version" cmake -G Ninja -S "$consumer" -B newer -DWANTED_VERSION=99
expect_failure weft_FOUND cmake -G Ninja -S "$consumer" -B unknown -DWANTED_COMPONENTS=python
