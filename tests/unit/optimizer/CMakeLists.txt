nnrun_add_unit_test(optimizer SOURCES full_batch_test.cpp optimizer_test.cpp LIBRARIES nnrun_training)
add_dependencies(optimizer_tests nnrun_reference)
target_compile_definitions(optimizer_tests PRIVATE REFERENCE_PLUGIN="$<TARGET_FILE:nnrun_reference>")
