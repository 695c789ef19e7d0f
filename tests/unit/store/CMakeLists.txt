nnrun_add_unit_test(store SOURCES store_test.cpp LIBRARIES nnrun_store)
