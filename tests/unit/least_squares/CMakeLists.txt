nnrun_add_unit_test(least_squares SOURCES least_squares_test.cpp LIBRARIES nnrun_run)
add_dependencies(least_squares_tests nnrun_reference)
target_compile_definitions(least_squares_tests
                           PRIVATE REFERENCE_PLUGIN="$<TARGET_FILE:nnrun_reference>")
