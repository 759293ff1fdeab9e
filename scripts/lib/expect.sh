# shellcheck shell=bash
# Checks for the tests that use an installed Weft from the shell.
# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# expect_output PATTERN COMMAND...: the command succeeds and prints a match.
expect_output() {
  local pattern=$1 output
  shift
  output=$("$@" 2>&1) || die "$* failed: $output"
  [[ $output =~ $pattern ]] || die "$* did not print /$pattern/: $output"
}

# expect_failure PATTERN COMMAND...: the command fails and prints a match.
expect_failure() {
  local pattern=$1 output
  shift
  ! output=$("$@" 2>&1) || die "$* succeeded: $output"
  [[ $output =~ $pattern ]] || die "$* did not print /$pattern/: $output"
}

# build_project SOURCE BUILD [CMAKE_ARGUMENT...]
build_project() {
  local source=$1 directory=$2
  shift 2
  quietly cmake -G Ninja -S "$source" -B "$directory" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "$@"
  quietly cmake --build "$directory" --parallel "$jobs"
}

# run_shell_tests DIRECTORY TEST... runs each test in an empty folder of its own under the
# directory.
run_shell_tests() {
  local directory=$1 test name failed=()
  shift
  for test in "$@"; do
    name=$(basename "$test" _test.sh)
    say "Test $name"
    mkdir -p "$directory/$name"
    (cd "$directory/$name" && "$test") || failed+=("$name")
  done
  ((${#failed[@]} == 0)) || die "failed: ${failed[*]}"
  say "All $# tests passed"
}

# choose_shell_tests DIRECTORY [NAME...] sets $tests to each DIRECTORY/NAME_test.sh, or to all
# there.
choose_shell_tests() {
  local directory=$1 name
  shift
  tests=()
  for name in "$@"; do
    [[ $name != -h && $name != --help ]] || { usage && exit; }
    [[ -f $directory/${name}_test.sh ]] || wrong_usage "there is no test called $name"
    tests+=("$directory/${name}_test.sh")
  done
  ((${#tests[@]})) || tests=("$directory"/*_test.sh)
}
