# What lets other builds find an installed Weft, and the CPack packages. No installed file holds
# the prefix, so the tree can be moved.

include(CMakePackageConfigHelpers)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/weft)
set(generated ${PROJECT_BINARY_DIR}/package)

configure_package_config_file(cmake/weftConfig.cmake.in ${generated}/weftConfig.cmake
  INSTALL_DESTINATION ${package_directory} NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(${generated}/weftConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion)
install(FILES ${generated}/weftConfig.cmake ${generated}/weftConfigVersion.cmake
  DESTINATION ${package_directory})
install(EXPORT weft-core NAMESPACE weft:: DESTINATION ${package_directory})

foreach(directory INCLUDEDIR LIBDIR)
  file(RELATIVE_PATH PC_${directory}
    ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_${directory}})
  string(REGEX REPLACE "/$" "" PC_${directory} ${PC_${directory}})
endforeach()
if(UNIX)
  set(PC_PRIVATE_LIBRARIES m ${CMAKE_DL_LIBS})
  list(TRANSFORM PC_PRIVATE_LIBRARIES PREPEND -l)
  if(WEFT_THREADS)
    list(APPEND PC_PRIVATE_LIBRARIES -pthread)
  endif()
  list(JOIN PC_PRIVATE_LIBRARIES " " PC_PRIVATE_LIBRARIES)
endif()
configure_file(cmake/weft.pc.in ${generated}/weft.pc @ONLY)
install(FILES ${generated}/weft.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(TARGET weft_lua_static)
  install(EXPORT weft-lua NAMESPACE weft:: DESTINATION ${package_directory})
  install(FILES cmake/LuaJIT.cmake DESTINATION ${package_directory})
  configure_file(cmake/weft-lua.pc.in ${generated}/weft-lua.pc @ONLY)
  install(FILES ${generated}/weft-lua.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()

if(PROJECT_IS_TOP_LEVEL)
  if(WIN32)
    set(CPACK_GENERATOR ZIP)
  else()
    set(CPACK_GENERATOR TGZ)
  endif()
  set(CPACK_VERBATIM_VARIABLES ON)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_VENDOR "The Weft project")
  set(CPACK_PACKAGE_CONTACT ${CPACK_PACKAGE_VENDOR} CACHE STRING "The .deb's Maintainer field")
  set(CPACK_PACKAGE_DESCRIPTION
    "The C library and its headers. With Lua, also the LuaJIT module and the weft command.")
  set(CPACK_PACKAGE_FILE_NAME
    weft-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "/\\.tools/" /node_modules/
    "^${PROJECT_SOURCE_DIR}/build[^/]*/")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  # A package that links to Weft then depends on this version or a later one, not on just this one.
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
  if(WEFT_LUA)
    set(CPACK_DEBIAN_PACKAGE_SUGGESTS "luajit, libluajit-5.1-dev")
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "lua-dkjson, libmicrohttpd12") # to dump and inspect
    set(CPACK_WEFT_MODULEDIR ${WEFT_INSTALL_LUA_MODULEDIR})
    set(CPACK_WEFT_ARCHITECTURE ${CMAKE_LIBRARY_ARCHITECTURE})
    set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/DebianModuleLink.cmake)
  endif()
  include(CPack)
endif()
