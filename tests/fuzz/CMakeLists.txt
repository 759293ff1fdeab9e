# Every *_fuzz.c is one libFuzzer program.

file(GLOB sources CONFIGURE_DEPENDS *_fuzz.c)
foreach(source IN LISTS sources)
  get_filename_component(target ${source} NAME_WE)
  add_executable(${target} ${source})
  weft_configure_target(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/engine/src)
  target_link_libraries(${target} PRIVATE weft::core_static)
  target_link_options(${target} PRIVATE -fsanitize=fuzzer)
endforeach()

target_sources(save_fuzz PRIVATE ../c/support/sample.c)
target_include_directories(save_fuzz PRIVATE ../c)
