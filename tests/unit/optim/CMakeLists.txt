nnrun_add_unit_test(optim SOURCES full_batch_test.cpp optimizer_test.cpp LIBRARIES nnrun_run)
add_dependencies(optim_tests nnrun_reference)
target_compile_definitions(optim_tests PRIVATE REFERENCE_PLUGIN="$<TARGET_FILE:nnrun_reference>")
