# Its handling of Ctrl-C is written for POSIX signals.
if(NOT UNIX)
  return()
endif()

file(GLOB_RECURSE lua_sources CONFIGURE_DEPENDS weft/*.lua)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/sources.c)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DROOT=${CMAKE_CURRENT_SOURCE_DIR} -DOUTPUT=${embedded}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/Embed.cmake
  DEPENDS Embed.cmake ${lua_sources}
  COMMENT "Embedding the command's Lua sources"
  VERBATIM)

add_executable(weft_cli src/interrupt.c src/main.c src/vms.c ${embedded})
weft_configure_target(weft_cli)
target_include_directories(weft_cli PRIVATE src)
target_link_libraries(weft_cli PRIVATE weft_lua_objects weft_core_static weft::luajit)
# The second finds a LuaJIT that is outside the system's folders.
set_target_properties(weft_cli PROPERTIES OUTPUT_NAME weft INSTALL_RPATH_USE_LINK_PATH ON)

if(WEFT_INSTALL)
  install(TARGETS weft_cli)
endif()
