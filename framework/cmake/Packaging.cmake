# What find_package(Baum) reads, and the Debian package that `cpack` makes.

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Baum)
write_basic_package_version_file(BaumConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT Baum NAMESPACE Baum:: FILE BaumTargets.cmake DESTINATION ${package_folder})
install(FILES ${CMAKE_CURRENT_LIST_DIR}/BaumConfig.cmake ${CMAKE_CURRENT_LIST_DIR}/BaumPlugin.cmake
              ${PROJECT_BINARY_DIR}/BaumConfigVersion.cmake
        DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME baum)
set(CPACK_PACKAGE_CONTACT "The baum authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The baum command, libbaum with its headers, and the plugins.")
include(CPack)
