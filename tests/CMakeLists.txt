add_subdirectory(c)

if(TARGET weft_module)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/lua/CMakeLists.txt)
    add_subdirectory(lua)
  endif()
  include(Specs.cmake)
endif()
