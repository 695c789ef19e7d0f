nnrun_add_unit_test(ir SOURCES validate_test.cpp LIBRARIES nnrun_ir)
