cmake_minimum_required(VERSION 4.4)
project(Baum VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "Hidden Markov models, assembled from plugins")

option(BAUM_BUILD_TESTS "Build the tests and benchmarks" OFF)
option(BAUM_BUILD_PYTHON "Build the Python package; needs nanobind" OFF)
option(BAUM_WITH_AUDIO "Build the wav reader, if libsndfile, libsoxr and kissfft are found" ON)
option(BAUM_WITH_MPI "Build the mpi executor, if MPI is found" ON)
option(BAUM_UNITY "Compile neighbouring sources together: quicker from scratch, slower after an edit" ON)
option(BAUM_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "baum needs GCC 16 or later, and ${CMAKE_CXX_COMPILER} is "
                      "${CMAKE_CXX_COMPILER_VERSION}. Name another in CXX, and configure with --fresh.")
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
# There are no modules, and a scanned source cannot share a unit.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
                    $<$<BOOL:${BAUM_WARNINGS_AS_ERRORS}>:-Werror>)

include(GNUInstallDirs)
include(framework/cmake/BaumPlugin.cmake)
include(framework/cmake/Dependencies.cmake)

# The build tree has the shape of an install: libbaum finds its plugins beside itself in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Compiles a target's Highway kernels for each instruction set, to be chosen at run time.
function(baum_use_highway target)
  target_link_libraries(${target} PRIVATE hwy::hwy)
  # The kernels keep arrays of vectors, which sets with no fixed vector size cannot. SSSE3 would only
  # lengthen the build.
  target_compile_definitions(${target} PRIVATE
    "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV|HWY_SSSE3)")
endfunction()

# Parses the standard headers once, for all the targets that have the same flags as `donor`.
function(baum_precompile target donor)
  if(NOT target STREQUAL donor)
    target_precompile_headers(${target} REUSE_FROM ${donor})
  else()
    target_precompile_headers(${target} PRIVATE <algorithm> <array> <chrono> <cmath> <deque>
      <filesystem> <functional> <map> <memory> <mutex> <numeric> <optional> <random> <set> <span>
      <string> <unordered_map> <variant> <vector>)
  endif()
endfunction()

# Compiles each half of the alphabet in each folder as one unit, so that the templates that its files
# share are instantiated once. Highway's kernels include themselves, and stay apart.
function(baum_unite target)
  get_target_property(sources ${target} SOURCES)
  list(LENGTH sources count)
  foreach(source IN LISTS sources)
    file(STRINGS ${source} kernels REGEX "foreach_target")
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    if(count GREATER 20 AND source MATCHES "/[m-z][^/]*$")
      string(APPEND group _late)
    endif()
    if(NOT kernels)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
  if(count GREATER 1)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${BAUM_UNITY} UNITY_BUILD_MODE GROUP)
  endif()
endfunction()

add_subdirectory(framework)
add_subdirectory(apps)
add_subdirectory(plugins)
if(BAUM_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

install(DIRECTORY configs DESTINATION ${CMAKE_INSTALL_DATADIR}/baum)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/baum)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/baum)
include(framework/cmake/Packaging.cmake)
