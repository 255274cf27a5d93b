find_package(Boost 1.74 REQUIRED CONFIG)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(spdlog REQUIRED)
find_package(yaml-cpp 0.7 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
add_library(baum SHARED ${sources})
add_library(Baum::baum ALIAS baum)
target_compile_features(baum PUBLIC cxx_std_20)
target_include_directories(baum
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE src)
target_compile_definitions(baum PRIVATE BOOST_DLL_USE_STD_FS BAUM_VERSION="${PROJECT_VERSION}")
target_compile_options(baum PRIVATE -fno-semantic-interposition)
target_link_libraries(baum PRIVATE
  Boost::headers fmt::fmt nlohmann_json::nlohmann_json spdlog::spdlog ZLIB::ZLIB
  $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>
  PkgConfig::utf8proc PkgConfig::xxhash ${CMAKE_DL_LIBS})
target_link_options(baum PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/cmake/exports.map")
baum_use_highway(baum)
set_target_properties(baum PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} VISIBILITY_INLINES_HIDDEN ON)

install(TARGETS baum EXPORT Baum)
install(DIRECTORY include/baum TYPE INCLUDE)
