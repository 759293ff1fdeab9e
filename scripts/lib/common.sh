# shellcheck shell=bash
# What the scripts share: finding the checkout, installing what is missing, and building.
# Progress goes to standard error, so that standard output belongs to the program that is run.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build_root=${WEFT_BUILD_ROOT:-$root/build}
jobs=$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)

# shellcheck disable=SC2034 # These are for the scripts that source this file.
{
  core_packages=(gcc libc6-dev cmake ninja-build pkg-config)
  lua_packages=(luajit libluajit-5.1-dev libpng-dev lua-dkjson libmicrohttpd-dev)
  test_packages=(libcmocka-dev libmpfr-dev lua-busted lua-penlight)
  engine_packages=(g++ libsdl2-dev libtbb-dev)
  love_packages=(love libgl1-mesa-dri xvfb xauth xdotool zip)
}

say() {
  echo "== $*" >&2
}

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# Prints the comment at the top of the calling script.
usage() {
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
}

wrong_usage() {
  echo "${0##*/}: $*" >&2
  usage >&2
  exit 2
}

have() {
  command -v "$1" >/dev/null
}

# Whether what a Debian package provides is here, however it was installed.
have_package() {
  # A compiler may be several words, as in CC="ccache gcc".
  local cc cxx
  read -r -a cc <<<"${CC:-cc}"
  read -r -a cxx <<<"${CXX:-c++}"
  case $1 in
    gcc) "${cc[@]}" --version ;;
    g++) "${cxx[@]}" --version ;;
    libc6-dev) "${cc[@]}" -E -x c - <<<'#include <stdio.h>' ;;
    ninja-build) have ninja ;;
    libluajit-5.1-dev) pkg-config --exists luajit ;;
    libpng-dev) pkg-config --exists libpng ;;
    libmicrohttpd-dev) pkg-config --exists libmicrohttpd ;;
    libcmocka-dev) pkg-config --exists cmocka ;;
    lua-busted) have busted ;;
    lua-penlight) luajit -e 'require("pl.class")' ;;
    lua-dkjson) luajit -e 'require("dkjson")' ;;
    abigail-tools) have abidiff ;;
    xvfb) have xvfb-run ;;
    lua-check) have luacheck ;;
    *) have "$1" || [[ $(dpkg-query -W -f '${db:Status-Status}' "$1") == installed ]] ;;
  esac >/dev/null 2>&1
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  else
    sudo "$@"
  fi
}

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)

# One unreachable third-party source fails the update, but need not stop what follows.
update_package_lists() {
  as_root "${apt[@]}" update >&2 || true
}

# Installs those of the named Debian packages that are missing, or names them where it cannot.
need_packages() {
  local package missing=()
  for package in "$@"; do
    have_package "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  have apt-get || die "install your system's equivalents of these Debian packages: ${missing[*]}"
  ((EUID == 0)) || have sudo || die "as root, run: apt-get install ${missing[*]}"
  say "Installing ${missing[*]}"
  update_package_lists
  as_root "${apt[@]}" install --no-install-recommends "${missing[@]}" >&2
}

# unpacked_prefix NAME PACKAGE... unpacks Debian packages that conflict with installed ones into
# .tools/NAME, and prints their prefix.
unpacked_prefix() {
  local directory=$root/.tools/$1 archive
  shift
  if [[ ! -f $directory/.unpacked || $(<"$directory/.unpacked") != "$*" ]]; then
    have apt-get || die "these Debian packages are needed, and there is no apt-get: $*"
    say "Unpacking $*"
    rm -rf "$directory"
    mkdir -p "$directory"
    update_package_lists
    (cd "$directory" && quietly "${apt[@]}" download "$@") || exit
    for archive in "$directory"/*.deb; do
      quietly dpkg-deb --extract "$archive" "$directory"
    done
    echo "$*" >"$directory/.unpacked"
  fi
  echo "$directory/usr"
}

# Installs a conda-forge package, for what Debian lacks, and prints its prefix under .tools/.
conda_prefix() {
  local spec=$1 name=${1%%=*}
  local prefix=$root/.tools/$name
  # A prefix holds its own path, so it is made again when the checkout has moved.
  if [[ ! -f $prefix/.installed || $(<"$prefix/.installed") != "$spec $prefix" ]]; then
    have micromamba || die "$name comes from conda-forge, which needs micromamba on PATH"
    say "Installing $spec from conda-forge"
    rm -rf "$prefix"
    quietly micromamba create -y -p "$prefix" --override-channels -c conda-forge "$spec"
    echo "$spec $prefix" >"$prefix/.installed"
  fi
  echo "$prefix"
}

# Installs the pinned npm packages that check the inspector's page, and prints their folder.
page_tools() {
  local folder=$root/tests/inspector
  have npm || need_packages nodejs npm
  if ! cmp -s "$folder/package-lock.json" "$folder/node_modules/.installed"; then
    say "Installing ESLint, TypeScript and Playwright from npm"
    quietly npm ci --prefix "$folder" --ignore-scripts --no-audit --no-fund
    cp "$folder/package-lock.json" "$folder/node_modules/.installed"
  fi
  echo "$folder"
}

# Shows a command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || {
    echo "$output" >&2
    die "failed: $*"
  }
}

# configure NAME PRESET [CMAKE_ARGUMENT...] sets up $build_root/NAME.
configure() {
  local name=$1 preset=$2
  shift 2
  quietly cmake -S "$root" -B "$build_root/$name" --preset "$preset" \
    "-DWEFT_WERROR=${WEFT_WERROR:-OFF}" "$@"
}

# build NAME [TARGET...]
build() {
  local name=$1
  shift
  say "Building $name"
  local command=(cmake --build "$build_root/$name" --parallel "$jobs" ${1:+--target} "$@")
  if [[ -t 2 ]]; then
    "${command[@]}" >&2
  else
    quietly "${command[@]}"
  fi
}

# run_tests NAME [CTEST_ARGUMENT...]
run_tests() {
  local name=$1
  shift
  ctest --test-dir "$build_root/$name" --parallel "$jobs" --output-on-failure --no-tests=error \
    --timeout "${WEFT_TEST_TIMEOUT:-600}" "$@"
}
