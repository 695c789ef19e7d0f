nnrun_add_unit_test(io SOURCES store_test.cpp LIBRARIES nnrun_run)
