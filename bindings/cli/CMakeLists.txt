file(GLOB_RECURSE lua_sources CONFIGURE_DEPENDS weft/*.lua)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/sources.c)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DROOT=${CMAKE_CURRENT_SOURCE_DIR} -DOUTPUT=${embedded}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/Embed.cmake
  DEPENDS Embed.cmake ${lua_sources}
  COMMENT "Embedding the command's Lua sources"
  VERBATIM)

add_executable(weft_cli src/interrupt.c src/main.c src/vms.c ${embedded})
if(WIN32)
  enable_language(RC)
  target_sources(weft_cli PRIVATE src/system_win32.c src/weft.rc)
  # It exports luaopen_weft, and its import library must not replace the core's.
  set_property(TARGET weft_cli PROPERTY ARCHIVE_OUTPUT_NAME weft-command)
else()
  target_sources(weft_cli PRIVATE src/system_posix.c)
endif()
weft_configure_target(weft_cli)
target_include_directories(weft_cli PRIVATE src)
target_link_libraries(weft_cli PRIVATE weft_lua_objects weft_core_static weft::luajit)
# The second finds a LuaJIT that is outside the system's folders.
set_target_properties(weft_cli PROPERTIES OUTPUT_NAME weft INSTALL_RPATH_USE_LINK_PATH ON)

if(WEFT_INSTALL)
  install(TARGETS weft_cli)
  if(WIN32)
    # Windows has no LuaJIT of its own, so the one that the command was linked to goes with it.
    cmake_path(GET LUAJIT_LIBRARY PARENT_PATH folder)
    find_file(LUAJIT_DLL lua51.dll PATHS ${folder} ${folder}/../bin NO_DEFAULT_PATH)
    find_file(LUAJIT_COPYRIGHT COPYRIGHT PATHS ${folder}/.. ${folder}/../share/luajit NO_DEFAULT_PATH)
    if(LUAJIT_DLL)
      install(FILES ${LUAJIT_DLL} TYPE BIN)
    endif()
    if(LUAJIT_COPYRIGHT)
      install(FILES ${LUAJIT_COPYRIGHT} DESTINATION ${CMAKE_INSTALL_DATADIR}/luajit)
    endif()
  endif()
endif()
