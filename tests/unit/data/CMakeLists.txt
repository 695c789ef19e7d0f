find_package(rapidcheck REQUIRED)
find_package(ZLIB REQUIRED)

nnrun_add_unit_test(data
  SOURCES dataset_test.cpp files_test.cpp layout_test.cpp properties_test.cpp sequences_test.cpp
  LIBRARIES nnrun_data rapidcheck ZLIB::ZLIB)
target_compile_definitions(data_tests PRIVATE NNRUN_REAL_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
