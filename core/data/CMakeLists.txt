find_package(Boost 1.74 REQUIRED CONFIG)
find_package(date REQUIRED)
find_package(FastFloat REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
# Debian's package file for libzip demands its command-line tools too.
find_path(ZIP_INCLUDE_DIR zip.h REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)

nnrun_add_core_library(data
  arrangement.cpp categories.cpp clock.cpp collect.cpp column_names.cpp columns.cpp copies.cpp
  dataset.cpp
  encoder.cpp fit.cpp format1.cpp huge_pages.cpp identifiers.cpp input_splits.cpp matrix.cpp
  missing_cells.cpp missing_codes.cpp partition.cpp preparation.cpp query.cpp query_columns.cpp
  raw_columns.cpp roles.cpp row_store.cpp sampling.cpp schema.cpp sequence_targets.cpp split.cpp
  split_units.cpp statistics.cpp step_reader.cpp steps.cpp target_splits.cpp time_choice.cpp
  time_column.cpp times.cpp wild_cells.cpp windows.cpp
  files/archive.cpp files/file_array.cpp files/array_header.cpp files/array_reader.cpp files/cells.cpp
  files/column_survey.cpp files/decimal_mark.cpp files/delimiter.cpp files/elements.cpp
  files/globs.cpp files/hash_lines.cpp files/head_finder.cpp files/input_file.cpp files/layout.cpp
  files/mapped_file.cpp files/mat_archive.cpp files/orientation.cpp files/record_batch.cpp
  files/records.cpp files/sources.cpp files/stored_rows.cpp files/swallowed_rows.cpp
  files/table_reader.cpp files/text_reader.cpp files/unicode.cpp files/unpacking.cpp files/zip_archive.cpp)
target_include_directories(nnrun_data SYSTEM PRIVATE ${ZIP_INCLUDE_DIR})
target_link_libraries(nnrun_data
  PUBLIC nnrun_job nlohmann_json::nlohmann_json
  PRIVATE nnrun_math Boost::headers date::date FastFloat::fast_float Threads::Threads ZLIB::ZLIB
          ${ZIP_LIBRARY})
# These loop over every number of a data set, and GCC's -O2 leaves such loops scalar.
set_source_files_properties(encoder.cpp row_store.cpp statistics.cpp files/elements.cpp
                            files/record_batch.cpp PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>;-fno-trapping-math")

# matio brings HDF5 and dozens of other libraries along, so only a helper program links it.
option(NNRUN_MATIO "Read MATLAB files, where matio is installed" ON)
find_path(MATIO_INCLUDE_DIR matio.h)
find_library(MATIO_LIBRARY libmatio.so)
if(NNRUN_MATIO AND MATIO_INCLUDE_DIR AND MATIO_LIBRARY)
  nnrun_add_helper(read-mat files/matio.cpp nnrun_base nlohmann_json::nlohmann_json ${MATIO_LIBRARY})
  target_include_directories(read-mat SYSTEM PRIVATE ${MATIO_INCLUDE_DIR})
  add_dependencies(nnrun_data read-mat)
else()
  message(STATUS "Leaving out .mat files: matio is not installed, or NNRUN_MATIO is off")
endif()
