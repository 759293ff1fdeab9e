# A project of its own: cmake -S . -B build -DCMAKE_PREFIX_PATH=<where Weft is installed>
cmake_minimum_required(VERSION 3.21)
project(c_only C)

# The target is there already if Weft came through add_subdirectory or FetchContent.
if(NOT TARGET weft::core)
  find_package(weft 0.1 REQUIRED COMPONENTS core)
endif()

add_executable(c_only main.c)
target_compile_features(c_only PRIVATE c_std_11)
target_link_libraries(c_only PRIVATE weft::core)
