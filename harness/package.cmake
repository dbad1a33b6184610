# `cmake --install` and `cpack`.
include(CMakePackageConfigHelpers)

install(TARGETS archmatrix DESTINATION bin)
install(TARGETS archmatrix-helper DESTINATION "${ARCHMATRIX_INSTALL_HOME}")
install(FILES "${ARCHMATRIX_BUILD_HOME}/mirror" DESTINATION "${ARCHMATRIX_INSTALL_HOME}")
install(DIRECTORY toolchains suites DESTINATION "${ARCHMATRIX_INSTALL_HOME}" USE_SOURCE_PERMISSIONS)
install(DIRECTORY fixtures DESTINATION "${ARCHMATRIX_INSTALL_HOME}" PATTERN samples EXCLUDE
        PATTERN released EXCLUDE PATTERN "*_fuzz.cpp" EXCLUDE)
install(DIRECTORY runtime/preload runtime/protocol DESTINATION "${ARCHMATRIX_INSTALL_HOME}/runtime")
install(FILES harness/cli/completion.bash DESTINATION share/bash-completion/completions
        RENAME archmatrix)
install(DIRECTORY docs DESTINATION share/doc/archmatrix)
install(FILES README.md LICENSE DESTINATION share/doc/archmatrix)

set(package "${PROJECT_BINARY_DIR}/package")
file(WRITE "${package}/archmatrixConfig.cmake"
     [[include("${CMAKE_CURRENT_LIST_DIR}/../../archmatrix/toolchains/archmatrixConfig.cmake")]] "\n")
write_basic_package_version_file("${package}/archmatrixConfigVersion.cmake"
                                 COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(DIRECTORY "${package}/" DESTINATION lib/cmake/archmatrix)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The archmatrix authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# `archmatrix setup` fetches everything else, with these.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "curl, gpgv, libarchive-tools, patchelf")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "cmake (>= 3.25), ninja-build, make, g++, git, pkgconf")
# Without this tool CPack would leave the libraries out of the dependencies, and succeed.
set(CPACK_PROJECT_CONFIG_FILE "${PROJECT_BINARY_DIR}/require_shlibdeps.cmake")
file(WRITE "${CPACK_PROJECT_CONFIG_FILE}" "find_program(SHLIBDEPS_EXECUTABLE dpkg-shlibdeps REQUIRED)\n")
include(CPack)
