nnrun_add_unit_test(job SOURCES job_test.cpp LIBRARIES nnrun_job)
