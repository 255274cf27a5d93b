# Finds every library, and if any are missing, stops with the one command that installs them all.

set(missing_packages)

macro(baum_find package debian_name)
  find_package(${package} ${ARGN} QUIET)
  if(NOT ${package}_FOUND)
    list(APPEND missing_packages ${debian_name})
  endif()
endmacro()

# For libraries that ship no CMake package. Sets <NAME>_INCLUDE_DIR and <NAME>_LIBRARY.
macro(baum_find_plain name debian_name)
  string(TOUPPER ${name} prefix)
  find_path(${prefix}_INCLUDE_DIR ${name}.h)
  find_library(${prefix}_LIBRARY ${name})
  if(NOT ${prefix}_INCLUDE_DIR OR NOT ${prefix}_LIBRARY)
    list(APPEND missing_packages ${debian_name})
  endif()
endmacro()

baum_find(Boost "libboost-dev;libboost-graph-dev;libboost-program-options-dev" 1.74 CONFIG
  COMPONENTS graph program_options)
baum_find(Eigen3 libeigen3-dev 3.3 CONFIG)
# std::format would need GCC 16's runtime, which no portable wheel may ask for.
baum_find(fmt libfmt-dev)
baum_find(hwy libhwy-dev 1.0 CONFIG)
baum_find(nlohmann_json nlohmann-json3-dev 3.9)
baum_find(spdlog libspdlog-dev)
baum_find(TBB libtbb-dev CONFIG)
baum_find(yaml-cpp libyaml-cpp-dev 0.7)
baum_find(ZLIB zlib1g-dev)
baum_find_plain(csv libcsv-dev)
baum_find_plain(utf8proc libutf8proc-dev)
baum_find_plain(xxhash libxxhash-dev)
if(BAUM_WITH_AUDIO)
  find_path(SNDFILE_INCLUDE_DIR sndfile.h)
  find_library(SNDFILE_LIBRARY sndfile)
  find_path(SOXR_INCLUDE_DIR soxr.h)
  find_library(SOXR_LIBRARY soxr)
  # Only its header has the transform in double precision.
  find_path(KISSFFT_INCLUDE_DIR kissfft/kissfft.hh)
  if(SNDFILE_INCLUDE_DIR AND SNDFILE_LIBRARY AND SOXR_INCLUDE_DIR AND SOXR_LIBRARY
     AND KISSFFT_INCLUDE_DIR)
    set(AUDIO_FOUND TRUE)
  else()
    message(STATUS "Leaving out the wav reader: it needs libsndfile1-dev, libsoxr-dev and libkissfft-dev")
  endif()
endif()
if(BAUM_WITH_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
endif()
if(BAUM_BUILD_TESTS)
  baum_find(GTest "libgtest-dev;libgmock-dev" CONFIG)
endif()
if(BAUM_BUILD_PYTHON)
  baum_find(Python python3-dev 3.10 COMPONENTS Interpreter Development.Module)
endif()

if(missing_packages)
  list(JOIN missing_packages " " names)
  message(FATAL_ERROR "Libraries that baum needs are missing. On Debian or Ubuntu, run:\n"
                      "  sudo apt-get install ${names}\n"
                      "Elsewhere, install your system's equivalents.")
endif()
