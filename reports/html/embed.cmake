# Joins this folder's files into one page, and writes it to OUTPUT as the strings of page.h.
cmake_minimum_required(VERSION 3.25)

# The page's security policy admits its own style and script by their hashes, and nothing else.
function(policy_hash text result)
  string(SHA256 hex "${text}")
  string(TOUPPER "${hex}" hex)
  execute_process(COMMAND "${CMAKE_COMMAND}" -E echo_append "${hex}"
                  COMMAND basenc --decode --base16
                  COMMAND basenc --base64
                  OUTPUT_VARIABLE hash OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${result} "${hash}" PARENT_SCOPE)
endfunction()

set(script "\"use strict\";\n")
foreach(part dom report address cell filters grid history benchmarks main)
  file(READ "${CMAKE_CURRENT_LIST_DIR}/${part}.js" text)
  string(APPEND script "${text}")
endforeach()
file(READ "${CMAKE_CURRENT_LIST_DIR}/page.css" style)
policy_hash("${script}" script_hash)
policy_hash("${style}" style_hash)

set(data ")page\";\nconst char* const archmatrix::kPageAfterData = R\"page(")
file(READ "${CMAKE_CURRENT_LIST_DIR}/page.html" page)
string(CONFIGURE "${page}" page @ONLY)
file(WRITE "${OUTPUT}" "#include \"reports/html/page.h\"\n"
                       "const char* const archmatrix::kPageBeforeData = R\"page(${page})page\";\n")
