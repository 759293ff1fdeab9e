# Every *_spec.lua is two tests, run by busted from the repository's root: one as it is (label
# "lua") and one with the JIT off (label "lua-jit-off").

find_program(BUSTED_EXECUTABLE busted REQUIRED)

set(excluded_tags "")
if(CMAKE_CROSSCOMPILING)
  # WEFT_TARGET_PREFIX holds LuaJIT and LuaFileSystem for the target. The rest of busted is Lua.
  set(runner ${CMAKE_CROSSCOMPILING_EMULATOR} ${WEFT_TARGET_PREFIX}/bin/luajit${CMAKE_EXECUTABLE_SUFFIX}
    tests/lua/platform/busted.lua)
  set(other_modules ${WEFT_TARGET_PREFIX}/lib/lua/5.1/?${CMAKE_SHARED_MODULE_SUFFIX})
  set(excluded_tags desktop slow)
else()
  set(runner ${BUSTED_EXECUTABLE} --lua=${LUAJIT_EXECUTABLE})
  # The user's own path may be where busted's C modules are.
  set(other_modules ";$ENV{LUA_CPATH}")
endif()

string(REPLACE ";" "\;" module_path
  "${WEFT_MODULE_DIRECTORY}/?${CMAKE_SHARED_MODULE_SUFFIX};${other_modules}")
set(environment
  WEFT_BUILD_DIR=${PROJECT_BINARY_DIR}
  WEFT_SOURCE_DIR=${PROJECT_SOURCE_DIR}
  "LUA_CPATH=${module_path}")

if(CMAKE_CROSSCOMPILING)
  list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
  string(APPEND environment ";WEFT_TEST_EMULATOR=${emulator}")
endif()

if(WEFT_SANITIZE MATCHES "address")
  # luajit is not linked to the runtime, which has to be loaded first. Nor does it free everything
  # when a script calls os.exit, as busted does.
  execute_process(COMMAND ${WEFT_C_COMMAND} -print-file-name=libasan.so
    OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  string(APPEND environment ";LD_PRELOAD=${runtime};ASAN_OPTIONS=detect_leaks=0")
endif()

if(NOT WEFT_THREADS)
  list(APPEND excluded_tags threads)
endif()
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND excluded_tags x86)
endif()
if(WIN32)
  list(APPEND excluded_tags posix)
endif()
list(TRANSFORM excluded_tags PREPEND --exclude-tags=)

file(GLOB_RECURSE specs CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  ${PROJECT_SOURCE_DIR}/tests/*_spec.lua ${PROJECT_SOURCE_DIR}/examples/*_spec.lua)

foreach(spec IN LISTS specs)
  string(REGEX REPLACE "^tests/|_spec\\.lua$" "" name ${spec})
  foreach(test ${name} ${name}:jit-off)
    add_test(NAME ${test} COMMAND ${runner} ${excluded_tags} ${spec}
      WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_property(TEST ${test} PROPERTY ENVIRONMENT "${environment}")
    # A spec that lacks a program it needs shows as skipped, not as passed.
    set_property(TEST ${test} PROPERTY SKIP_REGULAR_EXPRESSION "\n0 successes / 0 failures / 0 errors")
  endforeach()
  set_property(TEST ${name} PROPERTY LABELS lua)
  set_property(TEST ${name}:jit-off PROPERTY LABELS lua-jit-off)
  set_property(TEST ${name}:jit-off APPEND PROPERTY ENVIRONMENT WEFT_TEST_JIT=off)
endforeach()
