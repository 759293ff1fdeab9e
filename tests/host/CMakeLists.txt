# Every *_test.c is one cmocka program, on the helpers of the core's tests.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.c)
if(NOT WEFT_INSPECTOR)
  list(REMOVE_ITEM tests inspect_test.c)
endif()
foreach(source IN LISTS tests)
  string(REGEX REPLACE "_test\\.c$" "" name ${source})
  add_executable(host_${name}_test ${source} game.c)
  weft_configure_target(host_${name}_test)
  target_link_libraries(host_${name}_test PRIVATE weft::lua_static weft_test_support)
  add_test(NAME host/${name} COMMAND host_${name}_test)
  set_tests_properties(host/${name} PROPERTIES LABELS host)
endforeach()
if(WEFT_INSPECTOR)
  target_sources(host_inspect_test PRIVATE client.c)
endif()

include(CheckLanguage)
check_language(CXX)
if(CMAKE_CXX_COMPILER AND NOT CMAKE_CROSSCOMPILING)
  enable_language(CXX)
  add_executable(host_classes_test classes_test.cpp)
  set_target_properties(host_classes_test PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
  weft_enable_warnings(host_classes_test)
  target_link_libraries(host_classes_test PRIVATE weft::lua_static weft_test_environment)
  add_test(NAME host/classes COMMAND host_classes_test)
  set_tests_properties(host/classes PROPERTIES LABELS host)

  # tests/examples/engine_spec.lua is skipped without it.
  find_package(SDL2 QUIET CONFIG)
  find_package(TBB 2021 QUIET CONFIG)
  if(SDL2_FOUND AND TBB_FOUND)
    add_subdirectory(${PROJECT_SOURCE_DIR}/examples/engine examples/engine)
    weft_enable_warnings(engine)
    weft_enable_warnings(engine_spin)
  endif()
endif()

# Joins the blocks of one language in a page of the docs into `output`.
function(weft_extract page language output)
  set(path ${PROJECT_SOURCE_DIR}/docs/${page})
  add_custom_command(OUTPUT ${output}
    COMMAND ${LUAJIT_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/extract.lua ${path} ${language} ${output}
    DEPENDS extract.lua ${path}
    VERBATIM)
endfunction()

# Runs a page's C blocks as a program, which must print just the `expected` line.
function(weft_test_page name page library expected)
  weft_extract(${page} c ${name}.c)
  add_executable(host_${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
  weft_configure_target(host_${name})
  target_link_libraries(host_${name} PRIVATE ${library})
  add_test(NAME host/${name} COMMAND host_${name})
  set_tests_properties(host/${name} PROPERTIES LABELS host PASS_REGULAR_EXPRESSION "^${expected}\n$")
endfunction()

weft_test_page(guide embedding.md weft::lua_shared "120 ticks, 1000 entities, mean x 4.0")
weft_extract(embedding.md lua game.lua)
target_sources(host_guide PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/game.lua)
weft_test_page(reference c.md weft::core "moved 100000 entities")

foreach(example embed c_only)
  add_subdirectory(${PROJECT_SOURCE_DIR}/examples/${example} examples/${example})
  weft_enable_warnings(${example})
endforeach()
add_test(NAME host/examples COMMAND ${CMAKE_COMMAND} -DEMBED=$<TARGET_FILE:embed>
  "-DEMULATOR=${CMAKE_CROSSCOMPILING_EMULATOR}" -DC_ONLY=$<TARGET_FILE:c_only> -P ${CMAKE_CURRENT_SOURCE_DIR}/Examples.cmake)
set_tests_properties(host/examples PROPERTIES LABELS host)
