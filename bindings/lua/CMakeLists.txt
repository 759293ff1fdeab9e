file(GLOB_RECURSE lua_sources CONFIGURE_DEPENDS weft/*.lua)
if(WEFT_INSPECTOR)
  file(GLOB page CONFIGURE_DEPENDS page/*.html page/*.css page/*.js)
  list(APPEND lua_sources ${page})
else()
  list(FILTER lua_sources EXCLUDE REGEX "/weft/inspector/[^/]*$")
endif()
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/engine/include/weft/*.h)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated.c)
set(declarations ${CMAKE_CURRENT_BINARY_DIR}/declarations.i)

if(MSVC)
  set(preprocess /nologo /P /EP /std:c11 /TC /Fi${declarations})
else()
  set(preprocess -E -P -std=c11 -x c -o ${declarations})
endif()

add_custom_command(OUTPUT ${generated}
  COMMAND ${WEFT_C_COMMAND} ${preprocess} -I${PROJECT_SOURCE_DIR}/engine/include
          ${CMAKE_CURRENT_SOURCE_DIR}/generate/declarations.in
  COMMAND ${LUAJIT_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/generate/generate.lua
          ${generated} ${declarations} ${CMAKE_CURRENT_SOURCE_DIR} ${lua_sources}
  DEPENDS generate/generate.lua generate/declarations.in src/shared.h src/compiler/kernel.h
          ${headers} ${lua_sources}
  COMMENT "Generating the FFI declarations and embedding the Lua sources"
  VERBATIM)

# The module, the host library and the command each add the core, and the last two LuaJIT.
add_library(weft_lua_objects OBJECT
  src/bodies.c src/calls.c src/files.c src/heap.c src/luajit/tables.c src/luajit/watch.c src/module.c
  src/compiler/candidates.c src/compiler/kernel.c src/compiler/processor.c src/compiler/search.c
  src/compiler/services.c
  src/order.c src/require.c src/services.c src/sinks.c src/snapshots.c src/vms.c ${generated})
weft_configure_target(weft_lua_objects)
target_include_directories(weft_lua_objects PUBLIC src ${PROJECT_SOURCE_DIR}/engine/include)
target_link_libraries(weft_lua_objects PUBLIC weft::luajit_headers)
target_compile_definitions(weft_lua_objects PRIVATE WEFT_LUA_BUILD_MODULE)
if(WEFT_INSPECTOR)
  target_sources(weft_lua_objects PRIVATE
    src/inspector/admission.c src/inspector/http.c src/inspector/sampling.c)
  target_include_directories(weft_lua_objects SYSTEM PRIVATE ${MICROHTTPD_INCLUDE_DIR})
  target_compile_definitions(weft_lua_objects PRIVATE WEFT_HTTP_LIBRARY="${WEFT_HTTP_LIBRARY}")
endif()

add_library(weft_module MODULE $<TARGET_OBJECTS:weft_lua_objects>)
target_link_libraries(weft_module PRIVATE weft_core_static)
set_target_properties(weft_module PROPERTIES
  OUTPUT_NAME weft
  PREFIX ""
  LINKER_LANGUAGE C
  LIBRARY_OUTPUT_DIRECTORY ${WEFT_MODULE_DIRECTORY})
if(WIN32)
  target_link_libraries(weft_module PRIVATE weft::luajit)
elseif(APPLE)
  target_link_options(weft_module PRIVATE LINKER:-undefined,dynamic_lookup)
else()
  # The module's core stays its own in a process that has another. And a state that is closed in
  # the middle of a run cannot join its workers, so their code must not be unloaded.
  target_link_options(weft_module PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete)
endif()

if(WEFT_INSTALL)
  install(TARGETS weft_module LIBRARY DESTINATION ${WEFT_INSTALL_LUA_MODULEDIR})
  install(FILES meta/weft.lua DESTINATION ${CMAKE_INSTALL_DATADIR}/weft/meta)
endif()
