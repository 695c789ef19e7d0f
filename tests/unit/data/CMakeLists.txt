find_package(rapidcheck REQUIRED)
find_package(ZLIB REQUIRED)

nnrun_add_unit_test(data
  SOURCES columns_test.cpp dataset_test.cpp files_test.cpp instruments_test.cpp
          layout_test.cpp missing_test.cpp
          properties_test.cpp remix_test.cpp sequences_test.cpp splits_test.cpp time_test.cpp
  LIBRARIES nnrun_run nnrun_math rapidcheck ZLIB::ZLIB)
target_compile_definitions(data_tests PRIVATE NNRUN_REAL_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
