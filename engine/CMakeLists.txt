file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)

if(WEFT_THREADS AND NOT WIN32)
  find_package(Threads REQUIRED)
  list(APPEND system_libraries Threads::Threads)
endif()
if(UNIX)
  list(APPEND system_libraries ${CMAKE_DL_LIBS} m)
endif()

# Makes a library of `type` from the sources or objects that follow.
function(weft_add_core target type)
  add_library(${target} ${type} ${ARGN})
  weft_configure_target(${target})
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE src)
  target_link_libraries(${target} PRIVATE ${system_libraries})
  if(NOT WEFT_THREADS)
    target_compile_definitions(${target} PRIVATE WEFT_NO_THREADS)
  endif()
endfunction()

weft_add_core(weft_core_objects OBJECT ${sources})
weft_add_core(weft_core_static STATIC $<TARGET_OBJECTS:weft_core_objects>)
if(WIN32)
  # Only a DLL's objects may be marked for export.
  weft_add_core(weft_core_shared SHARED ${sources})
  target_compile_definitions(weft_core_shared PRIVATE WEFT_BUILD_SHARED)
elseif(NOT EMSCRIPTEN)
  weft_add_core(weft_core_shared SHARED $<TARGET_OBJECTS:weft_core_objects>)
endif()
weft_publish_library(core weft)

if(WEFT_INSTALL)
  install(DIRECTORY include/weft TYPE INCLUDE)
endif()

if(PROJECT_IS_TOP_LEVEL AND WEFT_TESTS AND WEFT_STRESS_TESTS)
  weft_add_core(weft_core_stress STATIC ${sources})
  target_compile_definitions(weft_core_stress PUBLIC WEFT_STRESS)
endif()
