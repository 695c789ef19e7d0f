nnrun_add_unit_test(graph SOURCES graph_test.cpp LIBRARIES nnrun_train)
add_dependencies(graph_tests nnrun_reference)
target_compile_definitions(graph_tests PRIVATE REFERENCE_PLUGIN="$<TARGET_FILE:nnrun_reference>")
