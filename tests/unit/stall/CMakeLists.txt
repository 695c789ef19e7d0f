nnrun_add_unit_test(stall SOURCES stall_test.cpp LIBRARIES nnrun_train)
