# It sees no header and links no library of today's.
add_library(frozen_plugin MODULE abi-1.0/plugin.c)
target_compile_options(frozen_plugin PRIVATE -Wno-unused-parameter)
target_include_directories(frozen_plugin PRIVATE abi-1.0)
target_link_libraries(frozen_plugin PRIVATE m)
set_target_properties(frozen_plugin PROPERTIES PREFIX "" OUTPUT_NAME nnrun-frozen
                                               EXPORT_COMPILE_COMMANDS OFF)

add_test(NAME compatibility.frozen_plugin
         COMMAND nnconform $<TARGET_FILE:frozen_plugin> --level quick)
nnrun_add_python_tests(compatibility FROZEN_PLUGIN=$<TARGET_FILE:frozen_plugin>)
