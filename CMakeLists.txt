cmake_minimum_required(VERSION 3.25)
project(archmatrix VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Finds out on which machines C and C++ code breaks, and why")

option(ARCHMATRIX_TESTS "Build archmatrix's own tests" ${PROJECT_IS_TOP_LEVEL})
option(ARCHMATRIX_WERROR "Treat warnings as errors" OFF)
option(ARCHMATRIX_UNITY "Compile the files of each folder as one unit, which is much faster" ON)
set(ARCHMATRIX_TARGETS core CACHE STRING "The targets on which CTest runs the bundled suites")

# A project that fetches archmatrix is itself built by archmatrix for each target. Such a build
# needs the CMake functions, and no second harness.
if(ARCHMATRIX_TARGET)
  include(toolchains/add_tests.cmake)
  include(toolchains/fetched.cmake)
  return()
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
add_compile_options(-Wall -Wextra $<$<BOOL:${ARCHMATRIX_WERROR}>:-Werror>)
if(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O1)
endif()

# The program finds its helpers and data in lib/archmatrix, built or installed.
set(ARCHMATRIX_INSTALL_HOME lib/archmatrix)
set(ARCHMATRIX_BUILD_HOME "${PROJECT_BINARY_DIR}/${ARCHMATRIX_INSTALL_HOME}")
file(MAKE_DIRECTORY "${ARCHMATRIX_BUILD_HOME}")
foreach(folder toolchains runtime fixtures suites)
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${ARCHMATRIX_BUILD_HOME}/${folder}" SYMBOLIC)
endforeach()

set(ARCHMATRIX_TOOLS "" CACHE PATH "A folder with curl, bsdtar, bsdcat, gpgv and patchelf, if PATH lacks them")
if(ARCHMATRIX_TOOLS)
  file(MAKE_DIRECTORY "${ARCHMATRIX_BUILD_HOME}/tools")
  file(CREATE_LINK "${ARCHMATRIX_TOOLS}" "${ARCHMATRIX_BUILD_HOME}/tools/bin" SYMBOLIC)
endif()

# For machines that have no Debian source of their own.
execute_process(COMMAND sh "${PROJECT_SOURCE_DIR}/toolchains/own-mirror" OUTPUT_VARIABLE own_mirror
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(DEFINED ENV{ARCHMATRIX_MIRROR})
  set(own_mirror "$ENV{ARCHMATRIX_MIRROR}")
endif()
set(ARCHMATRIX_MIRROR "${own_mirror}" CACHE STRING "The Debian mirror that `archmatrix setup` falls back on")
file(WRITE "${ARCHMATRIX_BUILD_HOME}/mirror" "${ARCHMATRIX_MIRROR}\n")

# Private names need differ only within a folder.
function(archmatrix_unite_folders)
  foreach(target IN LISTS ARGN)
    get_target_property(sources ${target} SOURCES)
    foreach(source IN LISTS sources)
      cmake_path(ABSOLUTE_PATH source NORMALIZE)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(GET folder FILENAME group)
      string(MAKE_C_IDENTIFIER "${group}" group)
      set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${group})
    endforeach()
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${ARCHMATRIX_UNITY} UNITY_BUILD_MODE GROUP)
  endforeach()
endfunction()

include(toolchains/add_tests.cmake)
add_subdirectory(runtime)
add_subdirectory(harness)

if(NOT PROJECT_IS_TOP_LEVEL)
  include(toolchains/fetched.cmake)
  return()
endif()

include(harness/package.cmake)
enable_testing()
archmatrix_add_tests(SUITES NAME suite TARGETS ${ARCHMATRIX_TARGETS}
                     LABELS atomics allocators shm collectives byteorder incidents)
if(ARCHMATRIX_TESTS)
  include(harness/tests.cmake)
endif()
