# The part of a target's CMake toolchain file that is the same for every target. The harness sets
# the ARCHMATRIX_ variables before it includes this.

if(ARCHMATRIX_USER_TOOLCHAIN_FILE)
  include("${ARCHMATRIX_USER_TOOLCHAIN_FILE}")
  list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ARCHMATRIX_USER_TOOLCHAIN_FILE)
elseif(NOT "$ENV{ARCHMATRIX_USER_TOOLCHAIN_FILE}" STREQUAL "")
  include("$ENV{ARCHMATRIX_USER_TOOLCHAIN_FILE}")
endif()

# A compiler that a preset or the project has named is kept or refused, never replaced by another.
function(archmatrix_use_wrapper variable wrapper)
  set(chosen "${ARCHMATRIX_BIN}/${wrapper}")
  if(${variable})
    list(GET ${variable} 0 named)
    get_filename_component(named "${named}" PROGRAM)
    get_filename_component(real "${named}" REALPATH)
    get_filename_component(folder "${named}" DIRECTORY)
    list(FIND ARCHMATRIX_COMPILERS "${real}" place)
    if(place EQUAL -1 AND (folder STREQUAL ARCHMATRIX_BIN OR NOT ARCHMATRIX_HAS_OWN_CODE))
      set(chosen "${named}")
    elseif(place EQUAL -1)
      message(FATAL_ERROR " archmatrix: cannot build for ${ARCHMATRIX_TARGET} with ${${variable}}, "
                          "which ${variable} names; choose it with CC and CXX, or with `cc` under "
                          "[target.${ARCHMATRIX_TARGET}] in archmatrix.toml")
    endif()
  endif()
  set(${variable} "${chosen}" PARENT_SCOPE)
endfunction()
archmatrix_use_wrapper(CMAKE_C_COMPILER cc)
archmatrix_use_wrapper(CMAKE_CXX_COMPILER c++)

set(archmatrix_DIR "${ARCHMATRIX_HOME}/toolchains" CACHE PATH "The archmatrix package")

# The compiler wrappers default to -O2, which a Debug build would not override.
set(CMAKE_C_FLAGS_DEBUG_INIT "-O0")
set(CMAKE_CXX_FLAGS_DEBUG_INIT "-O0")

if(ARCHMATRIX_MACHINE)
  set(CMAKE_SYSTEM_NAME Linux)
  set(CMAKE_SYSTEM_VERSION "${CMAKE_HOST_SYSTEM_VERSION}")
  set(CMAKE_SYSTEM_PROCESSOR "${ARCHMATRIX_MACHINE}")
  # The target's programs run here, so projects keep the tests and checks that they would leave
  # out of a cross build.
  set(CMAKE_CROSSCOMPILING FALSE)
  set(CMAKE_LIBRARY_ARCHITECTURE "${ARCHMATRIX_MULTIARCH}")

  # Prefixes that the user names are trusted to suit the target; the host's own are not.
  set(CMAKE_FIND_ROOT_PATH ${ARCHMATRIX_ROOTS} ${CMAKE_PREFIX_PATH})
  set(CMAKE_SYSTEM_LIBRARY_PATH "${ARCHMATRIX_LIBRARIES}")
  set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
  set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
  set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
  set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
else()
  set(CMAKE_SYSTEM_PREFIX_PATH ${ARCHMATRIX_ROOTS})
endif()

# gtest_discover_tests gives a program 5 s to list its tests, which is too little under emulation,
# and offers no default to change. These are the names of its parsed argument.
if(NOT COMMAND archmatrix_extend_discovery)
  macro(archmatrix_extend_discovery variable access)
    if("${access}" STREQUAL "READ_ACCESS")
      set(${variable} 600)
    endif()
  endmacro()
  variable_watch(_DISCOVERY_TIMEOUT archmatrix_extend_discovery)
  variable_watch(arg_DISCOVERY_TIMEOUT archmatrix_extend_discovery)
endif()
