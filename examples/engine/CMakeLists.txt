# A project of its own: cmake -S . -B build -DCMAKE_PREFIX_PATH=<where Weft is installed>
cmake_minimum_required(VERSION 3.21)
project(engine CXX)

# The target is there already if Weft came through add_subdirectory or FetchContent.
if(NOT TARGET weft::lua)
  find_package(weft 0.1 REQUIRED COMPONENTS lua)
endif()
find_package(SDL2 REQUIRED CONFIG)
find_package(TBB 2021 REQUIRED CONFIG)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)

# A library of bodies needs only Weft's headers. Build this target again while the game runs.
add_library(engine_spin MODULE spin.cpp)
target_include_directories(engine_spin
  PRIVATE $<TARGET_PROPERTY:weft::core,INTERFACE_INCLUDE_DIRECTORIES>)

add_executable(engine main.cpp)
add_dependencies(engine engine_spin)
target_compile_definitions(engine PRIVATE
  DEFAULT_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/game.lua"
  DEFAULT_LIBRARY="$<TARGET_FILE:engine_spin>")
target_link_libraries(engine PRIVATE weft::lua SDL2::SDL2 TBB::tbb)
