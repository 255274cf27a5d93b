add_executable(baum_cli cli/commands.cpp cli/completion.cpp cli/main.cpp cli/plugins.cpp)
add_executable(Baum::cli ALIAS baum_cli)
target_link_libraries(baum_cli PRIVATE Baum::baum Boost::program_options)
baum_unite(baum_cli)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(baum_cli PROPERTIES
  OUTPUT_NAME baum EXPORT_NAME cli INSTALL_RPATH "$ORIGIN/${bin_to_lib}")

install(TARGETS baum_cli EXPORT Baum)
install(FILES cli/completion.bash RENAME baum
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

if(BAUM_BUILD_PYTHON)
  add_subdirectory(python)
endif()
