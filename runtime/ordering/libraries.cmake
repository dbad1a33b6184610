# The libraries that host-weak and host-tsan link into a test's programs.
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  return()
endif()

file(GLOB ordering_sources CONFIGURE_DEPENDS ordering/*.cpp)
add_library(archmatrix-ordering OBJECT ${ordering_sources} preload/core/journal.cpp preload/core/kernel.cpp)
target_link_libraries(archmatrix-ordering PUBLIC archmatrix-runtime-options)
set_target_properties(archmatrix-ordering PROPERTIES POSITION_INDEPENDENT_CODE ON)

foreach(model weak tsan)
  file(GLOB model_sources CONFIGURE_DEPENDS ${model}/*.cpp)
  add_library(archmatrix-${model} SHARED ${model_sources})
  target_link_libraries(archmatrix-${model} PRIVATE archmatrix-ordering)
  target_compile_options(archmatrix-${model} PRIVATE -mcx16)
  target_link_options(archmatrix-${model} PRIVATE LINKER:--as-needed LINKER:-z,now)
  # With no soname, a program records the library's full path, and needs no run path.
  set_target_properties(archmatrix-${model} PROPERTIES
    NO_SONAME ON LIBRARY_OUTPUT_DIRECTORY "${ARCHMATRIX_BUILD_HOME}")
  add_dependencies(archmatrix-runtime archmatrix-${model})
  install(TARGETS archmatrix-${model} DESTINATION "${ARCHMATRIX_INSTALL_HOME}")
endforeach()

# The model runs at every atomic operation, and its parts are small.
target_compile_options(archmatrix-weak PRIVATE -O3 -msse4.1 -fno-semantic-interposition)
archmatrix_unite_folders(archmatrix-weak)
