# How Weft's own targets are compiled, named and installed.

include(CheckCCompilerFlag)

# Build outputs are laid out as they are installed.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(WEFT_MODULE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/lua/5.1)
set(WEFT_INSTALL_LUA_MODULEDIR lib/lua/5.1 CACHE STRING "Where weft.so goes, under the prefix")

# The compiler, for custom commands. Of CC="ccache gcc", CMAKE_C_COMPILER holds only the first word.
separate_arguments(WEFT_C_COMMAND NATIVE_COMMAND "${CMAKE_C_COMPILER_ARG1}")
list(PREPEND WEFT_C_COMMAND ${CMAKE_C_COMPILER})

check_c_compiler_flag(-fno-semantic-interposition WEFT_HAS_NO_INTERPOSITION)

# The developer warnings. There are none when another project includes Weft.
function(weft_enable_warnings target)
  target_compile_options(${target} PRIVATE ${WEFT_WARNINGS})
endfunction()

# For every target that holds Weft's C code. Nothing here reaches the targets that link to it.
function(weft_configure_target target)
  set_target_properties(${target} PROPERTIES
    C_STANDARD 11
    C_STANDARD_REQUIRED ON
    C_VISIBILITY_PRESET hidden
    POSITION_INDEPENDENT_CODE ON)
  if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
    # A fused multiply-add would round unlike LuaJIT, and Lua errors unwind through C frames.
    target_compile_options(${target} PRIVATE -ffp-contract=off $<$<NOT:$<BOOL:${EMSCRIPTEN}>>:-fexceptions>)
  elseif(MSVC)
    target_compile_options(${target} PRIVATE /fp:precise /experimental:c11atomics)
  endif()
  if(WEFT_HAS_NO_INTERPOSITION AND NOT EMSCRIPTEN)
    # Lets the library inline its own public functions.
    target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  endif()
  weft_enable_warnings(${target})
endfunction()

# Takes the targets weft_<name>_static and weft_<name>_shared and makes them the public
# weft::<name>_static, weft::<name>_shared and weft::<name>, in files called <file_name>. A
# platform without shared libraries has only the first.
function(weft_publish_library name file_name)
  foreach(kind static shared)
    set(target weft_${name}_${kind})
    if(NOT TARGET ${target})
      add_library(weft::${name} ALIAS weft_${name}_static)
      return()
    endif()
    add_library(weft::${name}_${kind} ALIAS ${target})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file_name} EXPORT_NAME ${name}_${kind})
    if(WEFT_INSTALL)
      install(TARGETS ${target} EXPORT weft-${name})
    endif()
  endforeach()

  if(MSVC)
    # A DLL's import library takes the plain name.
    set_property(TARGET weft_${name}_static PROPERTY OUTPUT_NAME ${file_name}-static)
  endif()
  # Releases only add to the binary interface, so all of them keep the soname of the first.
  set_target_properties(weft_${name}_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0.1)
  if(APPLE)
    set_property(TARGET weft_${name}_shared APPEND PROPERTY INSTALL_RPATH @loader_path)
  else()
    set_property(TARGET weft_${name}_shared APPEND PROPERTY INSTALL_RPATH $ORIGIN)
  endif()

  if(WEFT_SHARED)
    add_library(weft::${name} ALIAS weft_${name}_shared)
  else()
    add_library(weft::${name} ALIAS weft_${name}_static)
  endif()
endfunction()
