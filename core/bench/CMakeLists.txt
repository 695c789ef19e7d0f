find_package(nlohmann_json REQUIRED)

nnrun_add_core_library(
  bench
  bench.cpp ceilings.cpp choice.cpp excerpt.cpp json.cpp matvec.cpp noise.cpp note.cpp
  records.cpp step_parts.cpp step_timer.cpp text.cpp training_time.cpp work.cpp workloads.cpp)
target_link_libraries(nnrun_bench PUBLIC nnrun_checking PRIVATE nlohmann_json::nlohmann_json)
# The time goes into the plugins, except in these two files.
target_compile_options(nnrun_bench PRIVATE -O1)
set_source_files_properties(matvec.cpp noise.cpp PROPERTIES COMPILE_OPTIONS -O3
                                                            SKIP_UNITY_BUILD_INCLUSION ON)
