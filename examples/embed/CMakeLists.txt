# A project of its own: cmake -S . -B build -DCMAKE_PREFIX_PATH=<where Weft is installed>
cmake_minimum_required(VERSION 3.21)
project(embed C)

# The target is there already if Weft came through add_subdirectory or FetchContent.
if(NOT TARGET weft::lua)
  find_package(weft 0.1 REQUIRED COMPONENTS lua)
endif()

add_executable(embed main.c)
target_compile_features(embed PRIVATE c_std_11)
target_compile_definitions(embed PRIVATE DEFAULT_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/game.lua")
target_link_libraries(embed PRIVATE weft::lua)
