# shellcheck shell=bash
# What the tests need on another target: cmocka, LuaJIT and LuaFileSystem. All of it comes
# from the distribution's packages, and goes to $cross_root/TARGET.
# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

cross_root=$build_root/cross

# private_apt TYPE ARCHITECTURE ARGUMENT... runs apt-get on package lists of its own, of type deb or
# deb-src. That needs no root, and leaves the system's lists and architectures as they are.
private_apt() {
  local work=$cross_root/apt/$1-$2 type=$1
  local command=(apt-get -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache" -o Dir::State::status=/dev/null
    -o "APT::Architecture=$2" -o "APT::Architectures=$2" -o Acquire::Languages=none)
  shift 2
  have apt-get || die "packages are fetched with apt-get, which this system lacks"
  if [[ ! -f $work/updated-by-$$ ]]; then
    mkdir -p "$work/lists/partial" "$work/cache"
    apt-get indextargets --format "$type \$(REPO_URI) \$(RELEASE) \$(COMPONENT)" \
      'Created-By: Packages' "Origin: $(dpkg-vendor --query Vendor)" | sort -u >"$work/sources.list"
    [[ -s $work/sources.list ]] || die "APT has no package lists; run apt-get update"
    quietly "${command[@]}" update
    touch "$work/updated-by-$$"
  fi
  quietly "${command[@]}" "$@"
}

# Unpacks a source package into $cross_root/source/NAME.
fetch_source() {
  local name=$1 work=$cross_root/source/unpacking
  [[ ! -d $cross_root/source/$name ]] || return 0
  say "Fetching the source of $name"
  rm -rf "$work"
  mkdir -p "$work"
  (cd "$work" && private_apt deb-src "$(dpkg --print-architecture)" source --only-source "$name")
  mv "$work/$name"-*/ "$cross_root/source/$name"
  rm -rf "$work"
}

# build_cmocka TARGET COMPILER ARCHIVER [FLAG...]
# It is one file, and its own build would spend a minute on checks.
build_cmocka() {
  local prefix=$cross_root/$1 source=$cross_root/source/cmocka
  [[ ! -f $prefix/lib/libcmocka.a ]] || return 0
  fetch_source cmocka
  install -D -t "$prefix/include" "$source/include/cmocka.h"
  mkdir -p "$prefix/lib"
  quietly "$2" "${@:4}" -O1 -w \
    -DHAVE_{GCC_THREAD_LOCAL_STORAGE,INTTYPES_H,SIGNAL_H,SNPRINTF,STRINGS_H,VSNPRINTF} \
    "-I$source/include" -c "$source/src/cmocka.c" -o "$prefix/lib/cmocka.o"
  quietly "$3" rcs "$prefix/lib/libcmocka.a" "$prefix/lib/cmocka.o"
}

# OpenResty's, since Weft switches off the JIT of Debian 12's own on this processor. That one becomes
# bin/luajit-2022.
unpack_luajit_for_aarch64() {
  local prefix=$cross_root/aarch64 work=$cross_root/aarch64/packages archive
  [[ ! -f $prefix/bin/luajit ]] || return 0
  say "Unpacking LuaJIT for arm64"
  rm -rf "$work"
  mkdir -p "$work"
  (cd "$work" && private_apt deb arm64 download luajit luajit2 libluajit2-5.1-{2,common,dev} \
    lua-filesystem libpng16-16 zlib1g)
  mkdir -p "$prefix"/{bin,lib}
  quietly dpkg-deb --extract "$work"/luajit_*.deb "$work"
  mv "$work"/usr/bin/luajit "$prefix/bin/luajit-2022"
  rm "$work"/luajit_*.deb
  for archive in "$work"/*.deb; do
    quietly dpkg-deb --extract "$archive" "$work"
  done
  cp -a "$work"/{,usr/}lib/aarch64-linux-gnu/. "$prefix/lib"
  cp -a "$work"/usr/{include,share,bin} "$prefix"
  rm -rf "$work"
}

# No package holds these for Windows, so they are built from the source packages.
build_luajit_for_mingw64() {
  local prefix=$cross_root/mingw64 sources=$cross_root/source
  [[ ! -f $prefix/bin/luajit.exe ]] || return 0
  fetch_source luajit
  fetch_source lua-filesystem
  say "Building LuaJIT for Windows"
  local luajit=$sources/luajit/src modules=$prefix/lib/lua/5.1
  quietly env -u CC make -C "$luajit" -j "$jobs" HOST_CC=gcc CROSS=x86_64-w64-mingw32- \
    TARGET_SYS=Windows TARGET_SHLDFLAGS=-static-libgcc
  install -D -t "$prefix/include/luajit-2.1" "$luajit"/{lua,luaconf,lualib,lauxlib,luajit}.h
  install -D -t "$prefix/lib" "$luajit/libluajit-5.1.dll.a"
  install -D -t "$prefix/share/luajit" "$luajit/../COPYRIGHT"
  install -D -t "$prefix/bin/lua/jit" "$luajit"/jit/*.lua

  mkdir -p "$modules"
  quietly x86_64-w64-mingw32-gcc -O1 -w -shared "-I$luajit" "$sources/lua-filesystem/src/lfs.c" \
    "$luajit/lua51.dll" -o "$modules/lfs.dll"
  install -t "$prefix/bin" "$luajit"/{lua51.dll,luajit.exe}
}
