# weft-bench, which scripts/bench runs, and a smoke test of it.

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR CMAKE_CROSSCOMPILING)
  message(STATUS "The benchmarks are left out: they need a native build on Linux")
  return()
endif()

option(WEFT_BENCH_PEERS "Compare with EnTT and oneTBB where they are found; needs C++20" OFF)
set(WEFT_BENCH_ARCH native CACHE STRING "The -march of the baselines and native bodies")

find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS rows.c harness/*.c native/*.c)
add_executable(weft_bench ${sources})
weft_configure_target(weft_bench)
set_target_properties(weft_bench PROPERTIES OUTPUT_NAME weft-bench)
target_include_directories(weft_bench PRIVATE .)
target_link_libraries(weft_bench PRIVATE weft_core_static m Threads::Threads)
# Only these files are tuned to the machine. The library is as portable as it ships.
# A short loop that happens to straddle two cache lines can take twice as long, on either side.
target_compile_options(weft_bench PRIVATE -march=${WEFT_BENCH_ARCH} -falign-loops=32)
set_source_files_properties(native/rebin.c native/steer.c PROPERTIES
  COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math")
set(software "${CMAKE_C_COMPILER_ID} C ${CMAKE_C_COMPILER_VERSION}")

if(TARGET weft_lua_static)
  target_sources(weft_bench PRIVATE lua/bare.c lua/script.c)
  target_link_libraries(weft_bench PRIVATE weft_lua_static)
  target_compile_definitions(weft_bench PRIVATE BENCH_HAS_LUA BENCH_ROOT="${PROJECT_SOURCE_DIR}")
  if(WEFT_INSPECTOR)
    target_sources(weft_bench PRIVATE lua/inspector.c ../host/client.c)
    target_compile_definitions(weft_bench PRIVATE BENCH_HAS_INSPECTOR)
  endif()
  execute_process(COMMAND ${LUAJIT_EXECUTABLE} -e "io.write(jit.version)" OUTPUT_VARIABLE luajit)
  string(APPEND software ", ${luajit}")
endif()

if(WEFT_BENCH_PEERS)
  enable_language(CXX)
  set_target_properties(weft_bench PROPERTIES CXX_STANDARD 20)
  find_package(EnTT QUIET CONFIG)
  find_package(TBB 2021 QUIET CONFIG)
  if(EnTT_FOUND)
    target_sources(weft_bench PRIVATE
      peers/entt.cpp peers/entt_families.cpp peers/entt_snapshot.cpp)
    target_link_libraries(weft_bench PRIVATE EnTT::EnTT)
    target_compile_definitions(weft_bench PRIVATE BENCH_HAS_ENTT)
    string(APPEND software ", EnTT ${EnTT_VERSION}")
  endif()
  if(TBB_FOUND)
    target_sources(weft_bench PRIVATE peers/tbb.cpp)
    target_link_libraries(weft_bench PRIVATE TBB::tbb)
    target_compile_definitions(weft_bench PRIVATE BENCH_HAS_TBB)
    string(APPEND software ", oneTBB ${TBB_VERSION}")
  endif()
endif()
target_compile_definitions(weft_bench PRIVATE _GNU_SOURCE BENCH_SOFTWARE="${software}")

if(WEFT_TESTS)
  add_test(NAME bench/smoke COMMAND weft_bench --smoke)
  set_tests_properties(bench/smoke PROPERTIES LABELS bench)
endif()
