#!/usr/bin/env bash
# The release's C examples give the same output on the present libraries, both as the binaries that
# were linked to the release and when they are built again.
source "$(dirname "$0")/support.sh"

# Without a run path, LD_LIBRARY_PATH alone decides which libraries a program gets.
options=(-DWEFT_SHARED=ON -DCMAKE_SKIP_RPATH=ON)

# expect_same_output EXAMPLE ARGUMENT...
expect_same_output() {
  local example=$1 program expected output
  shift
  build_project "$release_source/examples/$example" "old/$example" "${options[@]}" \
    "-DCMAKE_PREFIX_PATH=$release"
  build_project "$release_source/examples/$example" "new/$example" "${options[@]}" \
    "-DCMAKE_PREFIX_PATH=$present"
  expected=$(LD_LIBRARY_PATH=$release/lib "old/$example/$example" "$@")
  [[ $expected ]] || die "$example printed nothing on the release"

  for program in {old,new}/"$example/$example"; do
    expect_output "libweft[^ ]* => $present/lib/" env "LD_LIBRARY_PATH=$present/lib" ldd "$program"
    output=$(LD_LIBRARY_PATH=$present/lib "$program" "$@") || die "$program failed: $output"
    [[ $output == "$expected" ]] || die "$program printed '$output' in place of '$expected'"
  done
}

expect_same_output c_only 4
expect_same_output embed "$release_source/examples/embed/game.lua" 60
