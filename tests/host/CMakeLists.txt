# Every *_test.c is one cmocka program, on the helpers of the core's tests.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.c)
foreach(source IN LISTS tests)
  string(REGEX REPLACE "_test\\.c$" "" name ${source})
  add_executable(host_${name}_test ${source} game.c)
  weft_configure_target(host_${name}_test)
  target_link_libraries(host_${name}_test PRIVATE weft::lua_static weft_test_support)
  add_test(NAME host/${name} COMMAND host_${name}_test)
  set_tests_properties(host/${name} PROPERTIES LABELS host)
endforeach()

# The guide's program is its C blocks joined, and runs its Lua block. It uses the shared library.
set(guide ${PROJECT_SOURCE_DIR}/docs/embedding.md)
add_custom_command(OUTPUT guide.c game.lua
  COMMAND ${LUAJIT_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/extract.lua ${guide} c guide.c
  COMMAND ${LUAJIT_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/extract.lua ${guide} lua game.lua
  DEPENDS extract.lua ${guide}
  VERBATIM)
add_executable(host_guide ${CMAKE_CURRENT_BINARY_DIR}/guide.c)
weft_configure_target(host_guide)
target_link_libraries(host_guide PRIVATE weft::lua_shared)
add_test(NAME host/guide COMMAND host_guide)
set_tests_properties(host/guide PROPERTIES
  LABELS host PASS_REGULAR_EXPRESSION "^120 ticks, 1000 entities, mean x 4.0\n$")

set(reference ${PROJECT_SOURCE_DIR}/docs/c.md)
add_custom_command(OUTPUT reference.c
  COMMAND ${LUAJIT_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/extract.lua ${reference} c reference.c
  DEPENDS extract.lua ${reference}
  VERBATIM)
add_executable(host_reference ${CMAKE_CURRENT_BINARY_DIR}/reference.c)
weft_configure_target(host_reference)
target_link_libraries(host_reference PRIVATE weft::core)
add_test(NAME host/reference COMMAND host_reference)
set_tests_properties(host/reference PROPERTIES
  LABELS host PASS_REGULAR_EXPRESSION "^moved 100000 entities\n$")

foreach(example embed c_only)
  add_subdirectory(${PROJECT_SOURCE_DIR}/examples/${example} examples/${example})
  weft_enable_warnings(${example})
endforeach()
add_test(NAME host/examples COMMAND ${CMAKE_COMMAND} -DEMBED=$<TARGET_FILE:embed>
  -DC_ONLY=$<TARGET_FILE:c_only> -P ${CMAKE_CURRENT_SOURCE_DIR}/Examples.cmake)
set_tests_properties(host/examples PROPERTIES LABELS host)
