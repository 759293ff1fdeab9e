cmake_minimum_required(VERSION 3.21...3.31)

# The header is the one place that states the version.
file(STRINGS engine/include/weft/base.h version_lines REGEX "^#define WEFT_VERSION_[A-Z]+ [0-9]+$")
string(REGEX MATCHALL "[0-9]+" version_numbers "${version_lines}")
list(JOIN version_numbers . version)

project(weft
  VERSION ${version}
  DESCRIPTION "A parallel, deterministic ECS engine in C11, scripted in LuaJIT"
  LANGUAGES C)

# WebAssembly has no LuaJIT, and a page's main thread may not wait for workers.
if(EMSCRIPTEN)
  set(is_native OFF)
else()
  set(is_native ON)
endif()

option(WEFT_LUA "Build the LuaJIT module, weft::lua and the weft command" ${is_native})
option(WEFT_THREADS "Run work on worker threads" ${is_native})
option(WEFT_SHARED "Make weft::core and weft::lua name the shared libraries" ${BUILD_SHARED_LIBS})
option(WEFT_INSTALL "Generate install rules" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)
include(cmake/Targets.cmake)
# A project that includes Weft gets none of the tests, examples, warnings and global flags.
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Developer.cmake)
endif()

# Another project builds only the targets that it uses, unless it installs them all.
if(NOT PROJECT_IS_TOP_LEVEL AND NOT WEFT_INSTALL)
  set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL ON)
endif()

add_subdirectory(engine)

include(cmake/Inspector.cmake)

if(WEFT_LUA)
  include(cmake/LuaJIT.cmake)
  # It runs during the build, so it must not be the one in another target's prefix.
  if(CMAKE_CROSSCOMPILING)
    find_program(LUAJIT_EXECUTABLE luajit NO_CMAKE_PATH NO_CMAKE_ENVIRONMENT_PATH)
  else()
    find_program(LUAJIT_EXECUTABLE luajit)
  endif()
  if(NOT TARGET weft::luajit OR NOT LUAJIT_EXECUTABLE)
    message(FATAL_ERROR "LuaJIT 2.1 was not found. Install it (luajit and libluajit-5.1-dev on "
      "Debian), name its prefix in CMAKE_PREFIX_PATH, or build the core alone with -DWEFT_LUA=OFF.")
  endif()
  add_subdirectory(bindings/lua)
  add_subdirectory(bindings/host)
  add_subdirectory(bindings/cli)
endif()

if(WEFT_INSTALL)
  include(cmake/Package.cmake)
endif()

if(PROJECT_IS_TOP_LEVEL)
  if(WEFT_TESTS)
    enable_testing()
  endif()
  if(WEFT_EXAMPLES)
    add_subdirectory(examples)
  endif()
  if(WEFT_TESTS)
    add_subdirectory(tests)
  endif()
  if(WEFT_FUZZ)
    add_subdirectory(tests/fuzz)
  endif()
  if(WEFT_BENCHMARKS)
    add_subdirectory(tests/bench)
  endif()
endif()
