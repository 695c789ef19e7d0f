nnrun_add_unit_test(parallel SOURCES parallel_test.cpp LIBRARIES nnrun_run)
add_dependencies(parallel_tests nnrun_cpu nnrun_reference)
target_compile_definitions(parallel_tests PRIVATE CPU_PLUGIN="$<TARGET_FILE:nnrun_cpu>"
                                                  REFERENCE_PLUGIN="$<TARGET_FILE:nnrun_reference>")
