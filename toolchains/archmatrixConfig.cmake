# find_package(archmatrix [COMPONENTS fixtures benchmarks]); docs/install.md describes what it gives.
cmake_policy(VERSION 3.25)

include("${CMAKE_CURRENT_LIST_DIR}/add_tests.cmake")

foreach(component IN LISTS archmatrix_FIND_COMPONENTS)
  if(component STREQUAL "fixtures")
    if(NOT TARGET archmatrix::fixtures)
      include("${CMAKE_CURRENT_LIST_DIR}/../fixtures/fixtures.cmake")
    endif()
  elseif(component STREQUAL "benchmarks")
    if(NOT TARGET archmatrix::measure)
      include("${CMAKE_CURRENT_LIST_DIR}/../fixtures/fixtures.cmake")
      include("${CMAKE_CURRENT_LIST_DIR}/../fixtures/benchmarks.cmake")
    endif()
  else()
    set(archmatrix_FOUND FALSE)
    set(archmatrix_NOT_FOUND_MESSAGE
        "archmatrix has no component '${component}', only 'fixtures' and 'benchmarks'")
  endif()
endforeach()
