# baum_add_plugin(<target> <source>...)
#
# Builds <target>.so, and beside it the manifest that lets baum open it only when it is wanted.
function(baum_add_plugin target)
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE Baum::baum)
  set_target_properties(${target} PROPERTIES
    PREFIX "" CXX_SCAN_FOR_MODULES OFF CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  add_custom_command(TARGET ${target} POST_BUILD VERBATIM
    COMMAND Baum::cli plugins --manifest $<TARGET_FILE:${target}>)
endfunction()
