find_package(Boost 1.74 REQUIRED CONFIG)
find_package(date REQUIRED)
find_package(FastFloat REQUIRED)
find_package(nlohmann_json REQUIRED)

nnrun_add_core_library(data)
target_link_libraries(nnrun_data
  PUBLIC nnrun_base nlohmann_json::nlohmann_json
  PRIVATE nnrun_math Boost::headers date::date FastFloat::fast_float)

# These loop over every number of a data set, and GCC's -O2 leaves such loops scalar.
set(NNRUN_VECTORIZE "$<$<CONFIG:Release>:-O3>;-fno-trapping-math" CACHE INTERNAL "")
set_source_files_properties(encoder.cpp row_store.cpp statistics.cpp
                            PROPERTIES COMPILE_OPTIONS "${NNRUN_VECTORIZE}")
