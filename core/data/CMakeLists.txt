find_package(date REQUIRED)
find_package(FastFloat REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

nnrun_add_core_library(data
  arrangement.cpp collect.cpp columns.cpp dataset.cpp encoder.cpp fit.cpp matrix.cpp partition.cpp
  query.cpp raw_columns.cpp roles.cpp row_store.cpp schema.cpp sequence_targets.cpp statistics.cpp
  step_reader.cpp steps.cpp times.cpp windows.cpp
  files/array_header.cpp files/array_reader.cpp files/cells.cpp files/delimiter.cpp
  files/input_file.cpp files/layout.cpp files/records.cpp files/sources.cpp files/table_reader.cpp)
target_link_libraries(nnrun_data
  PUBLIC nnrun_job nlohmann_json::nlohmann_json
  PRIVATE nnrun_math date::date FastFloat::fast_float Threads::Threads ZLIB::ZLIB)
# These loop over every number of a data set, and GCC's -O2 leaves such loops scalar.
set_source_files_properties(encoder.cpp row_store.cpp statistics.cpp files/array_reader.cpp
                            PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>;-fno-trapping-math")
