#!/usr/bin/env bash
# Later versions serve the programs and the projects that were made for this one.
source "$(dirname "$0")/support.sh"

unpack_archive
build_project "$consumer" linked "-DCMAKE_PREFIX_PATH=$prefix" -DCMAKE_SKIP_RPATH=ON
cp "$consumer/game.lua" .
git clone -q "$snapshot" source

for version in 0.99 7.0; do
  sed -i -E -e "s/(define WEFT_VERSION_MAJOR) .*/\1 ${version%.*}/" \
    -e "s/(define WEFT_VERSION_MINOR) .*/\1 ${version#*.}/" source/engine/include/weft/base.h
  later=$PWD/prefix-$version
  build_project source build -DCMAKE_BUILD_TYPE=Debug -DWEFT_TESTS=OFF -DCMAKE_INSTALL_LIBDIR=lib
  quietly cmake --install build --prefix "$later"

  for library in libweft libweft-lua; do
    expect_output "$library\.so\.$version\." realpath "$later/lib/$library.so.0.1"
    expect_output "soname: \[$library\.so\.0\.1\]" readelf -d "$later/lib/$library.so"
  done
  quietly env "LD_LIBRARY_PATH=$later/lib" linked/use_lua_shared

  build_project "$consumer" "rebuilt-$version" "-DCMAKE_PREFIX_PATH=$later" -DWANTED_VERSION=0.1
  expect_consumer_tests "rebuilt-$version" 6
done
