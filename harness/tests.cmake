# The project's own tests, labelled `own`. Those named Slow* are labelled `own-slow`, for ci/nightly.
find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS harness/*_test.cpp reports/*_test.cpp)
add_executable(archmatrix-tests harness/testing/sandbox.cpp ${test_sources})
target_compile_definitions(archmatrix-tests PRIVATE
  ARCHMATRIX_REPOSITORY="${PROJECT_SOURCE_DIR}" ARCHMATRIX_PROGRAM="$<TARGET_FILE:archmatrix>")
target_compile_options(archmatrix-tests PRIVATE -O0)
target_link_libraries(archmatrix-tests PRIVATE archmatrix-stages GTest::gmock_main nlohmann_json::nlohmann_json pugixml::pugixml)
target_precompile_headers(archmatrix-tests PRIVATE <filesystem> <gmock/gmock.h> <fmt/core.h>)
archmatrix_unite_folders(archmatrix-tests)
add_dependencies(archmatrix-tests archmatrix)
gtest_discover_tests(archmatrix-tests TEST_FILTER "-Slow*" NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60
                     PROPERTIES LABELS own TIMEOUT 900)
gtest_discover_tests(archmatrix-tests TEST_FILTER "Slow*" NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60
                     PROPERTIES LABELS own-slow TIMEOUT 3600)

# Projects of our own that archmatrix runs. ci/nightly runs each on every target.
function(archmatrix_add_own_run name)
  add_test(NAME ${name} COMMAND archmatrix run --out "${PROJECT_BINARY_DIR}/${name}" ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS own RUN_SERIAL ON TIMEOUT 1800)
endfunction()

archmatrix_add_own_run(runtime-rules "${PROJECT_SOURCE_DIR}/runtime/tests" -t ppc64,mips,host-64k)
archmatrix_add_own_run(contracts-reject-planted-bugs --suites -t ppc64 -L selfcheck
                       -- -DARCHMATRIX_BROKEN_SUBJECTS=ON)
