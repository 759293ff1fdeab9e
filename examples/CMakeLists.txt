# The native bodies of the Lua examples. The other C examples are projects of their own.
if(NOT TARGET weft_module)
  return()
endif()

# It lies beside the Lua module, where weft.native("weft_examples", ...) finds it. A library of
# bodies needs only Weft's headers.
add_library(weft_examples MODULE ants/walk.c ants/walk_with_whim.c skinning/skin.c)
weft_configure_target(weft_examples)
target_include_directories(weft_examples PRIVATE ${PROJECT_SOURCE_DIR}/engine/include)
set_target_properties(weft_examples PROPERTIES
  C_VISIBILITY_PRESET default
  WINDOWS_EXPORT_ALL_SYMBOLS ON
  PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY ${WEFT_MODULE_DIRECTORY})
if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
  # A square root that may set errno is a branch, which keeps a loop from being vectorised.
  target_compile_options(weft_examples PRIVATE -fno-math-errno)
endif()
if(UNIX)
  target_link_libraries(weft_examples PRIVATE m)
endif()

if(WEFT_INSTALL)
  install(TARGETS weft_examples LIBRARY DESTINATION ${WEFT_INSTALL_LUA_MODULEDIR})
  install(DIRECTORY ants boids common heat paths skinning strategy
    DESTINATION ${CMAKE_INSTALL_DATADIR}/weft/examples)
endif()
