# The option WEFT_INSPECTOR. The build takes only libmicrohttpd's header. The library is loaded when
# a world is first inspected, by the name in WEFT_HTTP_LIBRARY, so no game links to it.

set(obstacle "")
if(NOT WEFT_LUA)
  set(obstacle "it is part of the Lua layer, and WEFT_LUA is off")
elseif(NOT UNIX OR EMSCRIPTEN)
  set(obstacle "its server needs the sockets of a Unix system")
elseif(PROJECT_IS_TOP_LEVEL OR WEFT_INSPECTOR)
  find_path(MICROHTTPD_INCLUDE_DIR microhttpd.h)
  find_library(MICROHTTPD_LIBRARY microhttpd)
  if(NOT MICROHTTPD_INCLUDE_DIR OR NOT MICROHTTPD_LIBRARY)
    set(obstacle "libmicrohttpd was not found for this target (libmicrohttpd-dev on Debian)")
  endif()
endif()

set(can_inspect OFF)
if(PROJECT_IS_TOP_LEVEL AND NOT obstacle)
  set(can_inspect ON)
endif()
option(WEFT_INSPECTOR "Build the inspector; it needs libmicrohttpd" ${can_inspect})

if(WEFT_INSPECTOR AND obstacle)
  message(FATAL_ERROR "The inspector cannot be built: ${obstacle}. Use -DWEFT_INSPECTOR=OFF.")
elseif(WEFT_INSPECTOR)
  # The name that stays the same from one release of the library to the next.
  file(REAL_PATH ${MICROHTTPD_LIBRARY} path)
  cmake_path(GET path FILENAME name)
  string(REGEX REPLACE "(\\.so\\.[0-9]+).*" "\\1" WEFT_HTTP_LIBRARY ${name})
elseif(WEFT_LUA AND obstacle)
  message(STATUS "The inspector is left out: ${obstacle}")
endif()
