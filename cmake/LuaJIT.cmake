# weft::luajit_headers is for the loadable module, which takes its Lua symbols from the process.
# weft::luajit also links the library. The installed package includes this file too.

if(TARGET weft::luajit)
  return()
endif()

find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(WEFT_PC_LUAJIT QUIET luajit)
endif()
find_path(LUAJIT_INCLUDE_DIR luajit.h
  HINTS ${WEFT_PC_LUAJIT_INCLUDE_DIRS} PATH_SUFFIXES luajit-2.1 luajit)
find_library(LUAJIT_LIBRARY NAMES luajit-5.1 luajit lua51 HINTS ${WEFT_PC_LUAJIT_LIBRARY_DIRS})
if(NOT LUAJIT_INCLUDE_DIR OR NOT LUAJIT_LIBRARY)
  return()
endif()

add_library(weft::luajit_headers INTERFACE IMPORTED GLOBAL)
target_include_directories(weft::luajit_headers INTERFACE ${LUAJIT_INCLUDE_DIR})

add_library(weft::luajit INTERFACE IMPORTED GLOBAL)
target_link_libraries(weft::luajit INTERFACE weft::luajit_headers ${LUAJIT_LIBRARY})
