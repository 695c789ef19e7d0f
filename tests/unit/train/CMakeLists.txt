nnrun_add_unit_test(train SOURCES calibration_test.cpp pace_test.cpp scores_test.cpp sequence_test.cpp training_test.cpp
                    LIBRARIES nnrun_run)
add_dependencies(train_tests nnrun_reference)
target_compile_definitions(train_tests PRIVATE REFERENCE_PLUGIN="$<TARGET_FILE:nnrun_reference>")
