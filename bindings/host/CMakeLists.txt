foreach(kind static shared)
  string(TOUPPER ${kind} type)
  set(target weft_lua_${kind})
  add_library(${target} ${type}
    src/arguments.c src/call.c src/host.c src/inspect.c src/run.c src/scripts.c
    $<TARGET_OBJECTS:weft_lua_objects>)
  weft_configure_target(${target})
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE ../lua/src)
  target_link_libraries(${target} PUBLIC weft_core_${kind} weft::luajit)
endforeach()
target_compile_definitions(weft_lua_shared PRIVATE WEFT_LUA_BUILD_SHARED)
weft_publish_library(lua weft-lua)

if(WEFT_INSTALL)
  install(DIRECTORY include/weft TYPE INCLUDE)
endif()
