find_package(Boost 1.74 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(utf8cpp REQUIRED)
find_package(Threads REQUIRED)
find_library(ARCHMATRIX_XXHASH xxhash REQUIRED)
find_library(ARCHMATRIX_DW dw REQUIRED)
find_library(ARCHMATRIX_ELF elf REQUIRED)

file(GLOB gate_sources CONFIGURE_DEPENDS gate/*.cpp)
add_executable(archmatrix-gate ${gate_sources})
target_include_directories(archmatrix-gate PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_options(archmatrix-gate PRIVATE -static -s -Wl,--gc-sections)
set_target_properties(archmatrix-gate PROPERTIES UNITY_BUILD ON
                      RUNTIME_OUTPUT_DIRECTORY "${ARCHMATRIX_BUILD_HOME}")

# The sources of each group of folders are compiled as one, which takes a third of the time.
function(archmatrix_group_sources list)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  list(FILTER sources EXCLUDE REGEX "_test\\.cpp$")
  string(MAKE_C_IDENTIFIER "${ARGV1}" group)
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
  set(${list} ${${list}} ${sources} PARENT_SCOPE)
endfunction()

archmatrix_group_sources(stage_sources support/*.cpp targets/*.cpp)
archmatrix_group_sources(stage_sources watch/*.cpp reuse/*.cpp)
archmatrix_group_sources(stage_sources project/*.cpp)
archmatrix_group_sources(stage_sources run/*.cpp)
archmatrix_group_sources(stage_sources trace/*.cpp)
archmatrix_group_sources(stage_sources diagnose/*.cpp check/*.cpp bench/*.cpp exchange/*.cpp)
archmatrix_group_sources(stage_sources ../reports/*.cpp)
file(GLOB page_sources CONFIGURE_DEPENDS ../reports/html/*.js ../reports/html/page.*)
set(embed "${PROJECT_SOURCE_DIR}/reports/html/embed.cmake")
add_custom_command(OUTPUT page.cpp DEPENDS "${embed}" ${page_sources} VERBATIM
                   COMMAND "${CMAKE_COMMAND}" -DOUTPUT=page.cpp -P "${embed}")
add_library(archmatrix-stages STATIC ${stage_sources} page.cpp)
target_include_directories(archmatrix-stages PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(archmatrix-stages
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE Boost::headers nlohmann_json::nlohmann_json pugixml::pugixml tomlplusplus::tomlplusplus
          utf8cpp "${ARCHMATRIX_XXHASH}" "${ARCHMATRIX_DW}" "${ARCHMATRIX_ELF}")

archmatrix_group_sources(cli_sources cli/*.cpp)
add_executable(archmatrix ${cli_sources})
target_compile_definitions(archmatrix PRIVATE ARCHMATRIX_VERSION="${PROJECT_VERSION}")
target_link_libraries(archmatrix PRIVATE archmatrix-stages CLI11::CLI11)
set_target_properties(archmatrix PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
# The parser runs once, and is most of the time that optimising would take.
set_source_files_properties(cli/main.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(archmatrix archmatrix-stages PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
add_dependencies(archmatrix archmatrix-gate archmatrix-launch archmatrix-runtime)
