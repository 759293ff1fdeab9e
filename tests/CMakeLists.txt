add_subdirectory(c)

if(WEFT_LUA)
  add_subdirectory(host)
  add_subdirectory(lua)
  include(Specs.cmake)
endif()
