# find_package(Baum) gives the library Baum::baum, the command Baum::cli, and baum_add_plugin().
include(${CMAKE_CURRENT_LIST_DIR}/BaumTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/BaumPlugin.cmake)
