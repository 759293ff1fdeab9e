#!/usr/bin/env bash
# The .deb names its dependencies and puts the module where Debian's luajit looks.
source "$(dirname "$0")/support.sh"

deb=$(echo "$packages"/weft_*.deb)
expect_output 'libluajit' dpkg-deb --field "$deb" Depends
dpkg-deb --extract "$deb" system

module_directory=$(luajit -e 'print(package.cpath:match(";(/usr/lib/[^;]*)/%?%.so"))')
expect_module "$PWD/system$module_directory"
expect_colony system/usr/bin/weft
