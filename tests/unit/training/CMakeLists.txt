nnrun_add_unit_test(training SOURCES pace_test.cpp scores_test.cpp sequence_test.cpp training_test.cpp
                    LIBRARIES nnrun_training)
add_dependencies(training_tests nnrun_reference)
target_compile_definitions(training_tests PRIVATE REFERENCE_PLUGIN="$<TARGET_FILE:nnrun_reference>")
