# archmatrix_add_tests([NAME name] [SOURCE folder] [TARGETS target...] [LABELS label...]
#                      [ARGS argument...])
# Adds a CTest test for each target, or for each target and label, that runs the project there
# with the options that this build was configured with.
include_guard(GLOBAL)

function(archmatrix_add_tests)
  cmake_parse_arguments(PARSE_ARGV 0 arg "SUITES" "NAME;SOURCE" "TARGETS;LABELS;ARGS")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "archmatrix_add_tests: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  # This is one of the builds that those tests start, perhaps with the user's own toolchain file.
  if(DEFINED ENV{ARCHMATRIX_TARGET})
    return()
  endif()

  if(TARGET archmatrix)
    set(program "$<TARGET_FILE:archmatrix>")
  else()
    get_filename_component(program "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../../bin/archmatrix"
                           ABSOLUTE)
  endif()
  if(NOT arg_NAME)
    set(arg_NAME archmatrix)
  endif()
  if(NOT arg_SOURCE)
    set(arg_SOURCE "${PROJECT_SOURCE_DIR}")
  endif()
  get_filename_component(source "${arg_SOURCE}" ABSOLUTE)
  set(build "${CMAKE_BINARY_DIR}")
  if(arg_SUITES)
    set(source --suites)
    set(build "")
  endif()

  # The program knows the targets and their labels, and may not be built yet, so CTest asks it.
  set(script "${CMAKE_CURRENT_BINARY_DIR}/${arg_NAME}-tests.cmake")
  file(GENERATE OUTPUT "${script}" CONTENT "
set(program [==[${program}]==])
set(name [==[${arg_NAME}]==])
set(source [==[${source}]==])
set(build [==[${build}]==])
set(targets [==[${arg_TARGETS}]==])
set(labels [==[${arg_LABELS}]==])
set(arguments [==[${arg_ARGS}]==])
set(reports [==[${CMAKE_CURRENT_BINARY_DIR}/${arg_NAME}-reports]==])
include([==[${CMAKE_CURRENT_FUNCTION_LIST_DIR}/list_tests.cmake]==])
")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${script}")
endfunction()
