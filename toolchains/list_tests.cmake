# Read by CTest, with the variables that archmatrix_add_tests sets.
cmake_policy(VERSION 3.25)

list(JOIN targets "," choice)
if(choice)
  set(choice --targets "${choice}")
endif()
execute_process(COMMAND "${program}" targets --plain "${source}" ${choice}
                OUTPUT_VARIABLE table ERROR_VARIABLE problem RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "${program} cannot list the targets (is it built?): ${status}\n${problem}")
endif()

set(options "")
if(build)
  set(options --options-from "${build}")
  # With several configurations in one build, `ctest -C` chooses.
  file(STRINGS "${build}/CMakeCache.txt" several REGEX "^CMAKE_CONFIGURATION_TYPES:[A-Z]*=.")
  if(several AND CTEST_CONFIGURATION_TYPE)
    if(NOT "--" IN_LIST arguments)
      list(APPEND arguments --)
    endif()
    list(APPEND arguments "-DCMAKE_BUILD_TYPE=${CTEST_CONFIGURATION_TYPE}")
  endif()
endif()

function(add_matrix_test test target target_labels)
  add_test("${test}" "${program}" run "${source}" --targets "${target}" --out "${reports}/${test}"
           --skip-code 77 ${options} ${ARGN} ${arguments})
  # A run fills every core, and keeps its own tests apart only from each other. The plain name as
  # a -L expression would also match longer names, hence NAME-only.
  set_tests_properties("${test}" PROPERTIES LABELS "${target_labels};${target}-only"
                       RESOURCE_LOCK archmatrix SKIP_RETURN_CODE 77 TIMEOUT 86400)
endfunction()

string(REGEX MATCHALL "[^\n]+" rows "${table}")
foreach(row IN LISTS rows)
  string(REPLACE " " ";" target_labels "${row}")
  list(GET target_labels 0 target)
  if(NOT labels)
    add_matrix_test("${name}.${target}" "${target}" "${target_labels}")
  endif()
  foreach(label IN LISTS labels)
    add_matrix_test("${name}.${label}.${target}" "${target}" "${target_labels};${label}"
                    --label "^${label}$")
  endforeach()
endforeach()
