# Options and flags that exist only when Weft is the top-level project.

find_path(CMOCKA_INCLUDE_DIR cmocka.h)
find_program(BUSTED_EXECUTABLE busted)
set(can_test OFF)
if(CMOCKA_INCLUDE_DIR AND (BUSTED_EXECUTABLE OR NOT WEFT_LUA))
  set(can_test ON)
endif()

option(WEFT_TESTS "Build the tests; they need cmocka and busted" ${can_test})
option(WEFT_STRESS_TESTS "Also run the C tests on a core with tiny capacities" ON)
option(WEFT_EXAMPLES "Build the examples' native code" ON)
option(WEFT_BENCHMARKS "Build the benchmarks" OFF)
option(WEFT_FUZZ "Build the libFuzzer targets; they need clang" OFF)
option(WEFT_WERROR "Make warnings errors" OFF)
set(WEFT_SANITIZE "" CACHE STRING "What to pass to -fsanitize=, such as address,undefined")

get_property(multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
if(NOT multi_config AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
  set(WEFT_WARNINGS -Wall -Wextra -Wpedantic -Wshadow -Wvla -Wundef -Wpointer-arith
    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes$<SEMICOLON>-Wmissing-prototypes>")
  if(WEFT_WERROR)
    list(APPEND WEFT_WARNINGS -Werror)
  endif()
endif()

if(WEFT_SANITIZE)
  add_compile_options(-fsanitize=${WEFT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${WEFT_SANITIZE})
endif()
if(WEFT_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
