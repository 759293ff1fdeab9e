# The native bodies that the specs load with weft.native. They link against nothing of Weft's.
add_library(weft_spec_natives MODULE natives.c)
weft_configure_target(weft_spec_natives)
target_include_directories(weft_spec_natives PRIVATE ${PROJECT_SOURCE_DIR}/engine/include)
set_target_properties(weft_spec_natives PROPERTIES
  C_VISIBILITY_PRESET default
  PREFIX ""
  SUFFIX .so
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# The module, with a core that claims another version.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  add_library(weft_spec_mismatch MODULE mismatch.c $<TARGET_OBJECTS:weft_lua_objects>)
  weft_configure_target(weft_spec_mismatch)
  target_link_libraries(weft_spec_mismatch PRIVATE weft_core_static)
  target_link_options(weft_spec_mismatch PRIVATE LINKER:--wrap=weft_version)
  set_target_properties(weft_spec_mismatch PROPERTIES
    PREFIX ""
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()
