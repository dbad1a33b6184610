find_package(Boost 1.74 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(tomlplusplus REQUIRED)
find_path(ARCHMATRIX_UTF8 utf8.h PATH_SUFFIXES utf8cpp REQUIRED)
find_package(Threads REQUIRED)
find_library(ARCHMATRIX_XXHASH xxhash REQUIRED)
find_library(ARCHMATRIX_SECCOMP seccomp REQUIRED)
find_library(ARCHMATRIX_DW dw REQUIRED)
find_library(ARCHMATRIX_ELF elf REQUIRED)

file(GLOB helper_sources CONFIGURE_DEPENDS helper/*.cpp)
add_executable(archmatrix-helper ${helper_sources})
target_include_directories(archmatrix-helper PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_options(archmatrix-helper PRIVATE -static -s -Wl,--gc-sections)
set_target_properties(archmatrix-helper PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${ARCHMATRIX_BUILD_HOME}")

file(GLOB_RECURSE stage_sources CONFIGURE_DEPENDS *.cpp ../reports/*.cpp)
list(FILTER stage_sources EXCLUDE REGEX "(_test|_fuzz|/harness/(cli|helper|testing)/[^/]*)\\.cpp$")
file(GLOB page_sources CONFIGURE_DEPENDS ../reports/html/*.js ../reports/html/page.*)
set(embed "${PROJECT_SOURCE_DIR}/reports/html/embed.cmake")
add_custom_command(OUTPUT page.cpp DEPENDS "${embed}" ${page_sources} VERBATIM
                   COMMAND "${CMAKE_COMMAND}" -DOUTPUT=page.cpp -P "${embed}")
add_library(archmatrix-stages STATIC ${stage_sources} page.cpp)
target_include_directories(archmatrix-stages PUBLIC "${PROJECT_SOURCE_DIR}")
target_include_directories(archmatrix-stages SYSTEM PRIVATE "${ARCHMATRIX_UTF8}")
target_precompile_headers(archmatrix-stages PRIVATE
  <algorithm> <chrono> <filesystem> <functional> <future> <map> <set> <shared_mutex> <fmt/core.h>)
target_link_libraries(archmatrix-stages
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE Boost::headers nlohmann_json::nlohmann_json pugixml::pugixml tomlplusplus::tomlplusplus
          "${ARCHMATRIX_XXHASH}" "${ARCHMATRIX_SECCOMP}" "${ARCHMATRIX_DW}" "${ARCHMATRIX_ELF}")

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
list(FILTER cli_sources EXCLUDE REGEX "_test\\.cpp$")
add_executable(archmatrix ${cli_sources})
target_compile_definitions(archmatrix PRIVATE ARCHMATRIX_VERSION="${PROJECT_VERSION}")
target_link_libraries(archmatrix PRIVATE archmatrix-stages CLI11::CLI11)
set_target_properties(archmatrix PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
# The parser runs once, and is most of the time that optimising would take.
set_source_files_properties(cli/main.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON)
archmatrix_unite_folders(archmatrix archmatrix-helper archmatrix-stages)
add_dependencies(archmatrix archmatrix-helper archmatrix-launch archmatrix-runtime)
