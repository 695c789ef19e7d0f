set(program ${PROJECT_SOURCE_DIR}/apps/nnrun)
nnrun_add_unit_test(stall SOURCES stall_test.cpp ${program}/process/stall.cpp LIBRARIES nnrun_runtime)
target_include_directories(stall_tests PRIVATE ${program})
