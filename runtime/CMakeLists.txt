# The host's side of the runtime. The harness compiles preload/ for each target itself.

add_library(archmatrix-runtime-options INTERFACE)
target_compile_features(archmatrix-runtime-options INTERFACE cxx_std_20)
target_include_directories(archmatrix-runtime-options INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/..")
target_compile_definitions(archmatrix-runtime-options INTERFACE ARCHMATRIX_HOST)
# These run inside other people's programs, so they take no sanitizer from the build around them.
target_compile_options(archmatrix-runtime-options INTERFACE
  -O2 -Wall -Wextra -fno-exceptions -fno-rtti -fno-threadsafe-statics -fvisibility=hidden
  -fasynchronous-unwind-tables -fno-sanitize=all -U_FORTIFY_SOURCE)
target_link_options(archmatrix-runtime-options INTERFACE -fno-sanitize=all)
# Before glibc 2.34, these are libraries of their own.
target_link_libraries(archmatrix-runtime-options INTERFACE dl pthread rt)

file(GLOB_RECURSE preload_sources CONFIGURE_DEPENDS preload/*.cpp)
add_library(archmatrix-runtime SHARED ${preload_sources})
target_link_libraries(archmatrix-runtime PRIVATE archmatrix-runtime-options)
# Lazy binding would save the vector registers on the small stack of a death test's child.
target_link_options(archmatrix-runtime PRIVATE LINKER:--as-needed LINKER:-z,now LINKER:-z,defs)
set_target_properties(archmatrix-runtime PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${ARCHMATRIX_BUILD_HOME}")

add_executable(archmatrix-launch
  launch/main.cpp launch/privileges.cpp
  preload/core/elf_file.cpp preload/core/journal.cpp preload/core/kernel.cpp preload/core/profile.cpp
  preload/exec/debugger.cpp preload/exec/exec.cpp preload/exec/handover.cpp
  preload/exec/loader_lists.cpp preload/exec/program.cpp preload/exec/scratch.cpp)
target_compile_definitions(archmatrix-launch PRIVATE ARCHMATRIX_LAUNCHER)
target_link_libraries(archmatrix-launch PRIVATE archmatrix-runtime-options)
target_link_options(archmatrix-launch PRIVATE -static)
set_target_properties(archmatrix-launch PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${ARCHMATRIX_BUILD_HOME}")

archmatrix_unite_folders(archmatrix-launch archmatrix-runtime)
install(TARGETS archmatrix-launch archmatrix-runtime DESTINATION "${ARCHMATRIX_INSTALL_HOME}")

include(ordering/libraries.cmake)
