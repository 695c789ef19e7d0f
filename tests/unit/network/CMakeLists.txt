nnrun_add_unit_test(network SOURCES network_test.cpp LIBRARIES nnrun_training)
add_dependencies(network_tests nnrun_reference)
target_compile_definitions(network_tests PRIVATE REFERENCE_PLUGIN="$<TARGET_FILE:nnrun_reference>")
