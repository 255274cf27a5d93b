file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
add_library(baum SHARED ${sources})
add_library(Baum::baum ALIAS baum)
target_compile_features(baum PUBLIC cxx_std_23)
target_include_directories(baum
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE src)
target_include_directories(baum SYSTEM PRIVATE ${UTF8PROC_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_compile_definitions(baum PRIVATE BOOST_DLL_USE_STD_FS BAUM_VERSION="${PROJECT_VERSION}")
target_compile_options(baum PRIVATE -fno-semantic-interposition)
target_link_libraries(baum PRIVATE
  Boost::headers Eigen3::Eigen fmt::fmt nlohmann_json::nlohmann_json spdlog::spdlog ZLIB::ZLIB
  $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>
  ${UTF8PROC_LIBRARY} ${CMAKE_DL_LIBS})
target_link_options(baum PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/cmake/exports.map")
baum_use_highway(baum)
baum_unite(baum)
baum_precompile(baum baum)
# No version in its name: the plugin ABI number guards compatibility, and a wheel cannot hold links.
set_target_properties(baum PROPERTIES VISIBILITY_INLINES_HIDDEN ON)

install(TARGETS baum EXPORT Baum)
install(DIRECTORY include/baum TYPE INCLUDE)
