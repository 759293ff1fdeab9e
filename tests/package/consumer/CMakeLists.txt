# A user's project. It takes Weft from a git URL, from a directory, or else from an installation,
# and links one program to each kind of each library.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES C)
enable_testing()

if(WEFT_URL)
  include(FetchContent)
  FetchContent_Declare(weft GIT_REPOSITORY ${WEFT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(weft)
elseif(WEFT_DIRECTORY)
  add_subdirectory(${WEFT_DIRECTORY} weft)
else()
  find_package(weft ${WANTED_VERSION} REQUIRED ${WANTED_COMPONENTS})
endif()

foreach(library core lua)
  foreach(kind "" _static _shared)
    if(TARGET weft::${library}${kind})
      add_executable(use_${library}${kind} use_${library}.c)
      target_link_libraries(use_${library}${kind} PRIVATE weft::${library}${kind})
      add_test(NAME use_${library}${kind} COMMAND use_${library}${kind}
        WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    endif()
  endforeach()
endforeach()
