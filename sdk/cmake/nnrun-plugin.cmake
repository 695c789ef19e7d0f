# nnrun_add_plugin(<name> <source>...)
#
# Adds the target nnrun_<name>, which builds nnrun-<name>.so against the SDK with the flags that
# exact arithmetic needs, and exports nothing but the entry point.
function(nnrun_add_plugin name)
  add_library(nnrun_${name} MODULE ${ARGN})
  target_link_libraries(nnrun_${name} PRIVATE nnrun::sdk)
  target_link_options(nnrun_${name} PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map")
  set_target_properties(nnrun_${name} PROPERTIES PREFIX "" OUTPUT_NAME nnrun-${name})
endfunction()

# nnrun_add_conformance_test(<name> [<option for nnconform>...])
#
# Adds the test <name>.conformance, which runs nnconform on the plugin as it was built.
function(nnrun_add_conformance_test name)
  add_test(NAME ${name}.conformance COMMAND nnrun::nnconform $<TARGET_FILE:nnrun_${name}> ${ARGN})
endfunction()
