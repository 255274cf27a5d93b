add_custom_target(baum_plugins)

# A component is one file, <kind>/<name>.cpp, or one folder, <kind>/<name>/.
file(GLOB components CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  decoder/* emission/* executor/* inference/* reader/* trainer/* transition/*)
foreach(component IN LISTS components)
  string(REGEX REPLACE "^(.+)/([^.]+).*" "\\1_\\2" target ${component})
  if(component MATCHES "\\.cpp$")
    baum_add_plugin(${target} ${component})
  elseif(IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${component})
    file(GLOB sources CONFIGURE_DEPENDS ${component}/*.cpp)
    baum_add_plugin(${target} ${sources})
    target_include_directories(${target} PRIVATE ${component})
  else()
    continue()
  endif()
  set(folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/baum/plugins)
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${folder} INSTALL_RPATH "$ORIGIN/../..")
  add_dependencies(baum_plugins ${target})
  install(TARGETS ${target} DESTINATION ${CMAKE_INSTALL_LIBDIR}/baum/plugins)
  install(FILES ${folder}/${target}.manifest DESTINATION ${CMAKE_INSTALL_LIBDIR}/baum/plugins)
endforeach()

foreach(target decoder_beam decoder_viterbi emission_gaussian inference_scaled transition_dense)
  baum_use_highway(${target})
endforeach()
target_link_libraries(emission_gaussian PRIVATE Eigen3::Eigen)
target_link_libraries(executor_threads PRIVATE TBB::tbb)
target_link_libraries(trainer_online_em PRIVATE Boost::headers)
target_link_libraries(transition_graph PRIVATE Boost::graph)
target_link_libraries(reader_table PRIVATE ${CSV_LIBRARY})
target_include_directories(reader_table SYSTEM PRIVATE ${CSV_INCLUDE_DIR})

# The template is a project of its own, to be copied and built against an install.
install(DIRECTORY template DESTINATION ${CMAKE_INSTALL_DATADIR}/baum)
