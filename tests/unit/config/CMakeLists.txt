nnrun_add_unit_test(config SOURCES job_test.cpp LIBRARIES nnrun_config)
