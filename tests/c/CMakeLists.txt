# Every *_test.c is one cmocka program: space/grid_test.c is the target space_grid_test and the
# test c/space/grid. With the stress core it is space_grid_stress_test and c/space/grid:stress.

find_path(CMOCKA_INCLUDE_DIR cmocka.h REQUIRED)
find_library(CMOCKA_LIBRARY cmocka REQUIRED)

file(GLOB_RECURSE tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.c)
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  list(FILTER tests EXCLUDE REGEX "^platform/linux/")
endif()
if(NOT WEFT_THREADS)
  list(REMOVE_ITEM tests platform/linux/placement_test.c platform/linux/thread_limit_test.c)
endif()
# Other targets need no MPFR: math/bits_test.c shows that their results are the same.
find_library(MPFR_LIBRARY mpfr)
if(CMAKE_CROSSCOMPILING OR NOT MPFR_LIBRARY)
  list(REMOVE_ITEM tests math/accuracy_test.c)
endif()
file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(weft_test_environment INTERFACE)
target_include_directories(weft_test_environment INTERFACE . ${PROJECT_SOURCE_DIR}/engine/src)
target_include_directories(weft_test_environment SYSTEM INTERFACE ${CMOCKA_INCLUDE_DIR})
target_link_libraries(weft_test_environment INTERFACE ${CMOCKA_LIBRARY})
if(EMSCRIPTEN)
  # Or cmocka.h would declare a uintptr_t of its own.
  target_compile_definitions(weft_test_environment INTERFACE _UINTPTR_T_DEFINED)
  # The tests use real files and much memory. Optimising each one again as it is linked is slow.
  target_link_options(weft_test_environment INTERFACE -O1 -sNODERAWFS -sALLOW_MEMORY_GROWTH
    -sEXIT_RUNTIME -sWASM_ASYNC_COMPILATION=0)
else()
  find_package(Threads REQUIRED)
  target_link_libraries(weft_test_environment INTERFACE Threads::Threads)
endif()
if(MINGW)
  # The tests' own threads are POSIX ones on every system.
  target_link_libraries(weft_test_environment INTERFACE -static pthread)
endif()
if(NOT WEFT_THREADS)
  target_compile_definitions(weft_test_environment INTERFACE WEFT_NO_THREADS)
endif()

function(weft_add_c_tests core suffix label)
  set(support weft_test_support${suffix})
  add_library(${support} STATIC ${support_sources})
  weft_configure_target(${support})
  target_link_libraries(${support} PUBLIC ${core} weft_test_environment)

  foreach(source IN LISTS tests)
    string(REGEX REPLACE "_test\\.c$" "" name ${source})
    string(REPLACE "/" "_" target ${name}${suffix}_test)
    string(REPLACE "_" ":" variant "${suffix}")
    add_executable(${target} ${source})
    weft_configure_target(${target})
    target_link_libraries(${target} PRIVATE ${support})
    add_test(NAME c/${name}${variant} COMMAND ${target})
    set_tests_properties(c/${name}${variant} PROPERTIES LABELS ${label})
  endforeach()
endfunction()

weft_add_c_tests(weft_core_static "" c)
if(WEFT_STRESS_TESTS)
  # Capacities mean nothing to these layers.
  list(FILTER tests EXCLUDE REGEX "^(math|platform)/")
  # Its clusters are too small for the saves that other builds make.
  list(REMOVE_ITEM tests snapshot/fixture_test.c)
  weft_add_c_tests(weft_core_stress _stress c-stress)
endif()

if(NOT EMSCRIPTEN)
  add_library(weft_test_plugin MODULE platform/plugin.c)
  weft_configure_target(weft_test_plugin)
  add_dependencies(platform_os_test weft_test_plugin)
  target_compile_definitions(platform_os_test
    PRIVATE WEFT_TEST_PLUGIN="$<TARGET_FILE:weft_test_plugin>")
endif()

target_compile_definitions(snapshot_fixture_test
  PRIVATE WEFT_TEST_SAVES="${PROJECT_SOURCE_DIR}/tests/saves")

if(TARGET math_accuracy_test)
  target_link_libraries(math_accuracy_test PRIVATE ${MPFR_LIBRARY})
endif()
if(TARGET platform_linux_cores_test)
  target_link_options(platform_linux_cores_test
    PRIVATE LINKER:--wrap=sched_getaffinity,--wrap=fopen)
endif()
if(TARGET platform_linux_thread_limit_test)
  target_link_options(platform_linux_thread_limit_test PRIVATE LINKER:--wrap=pthread_create)
endif()
