find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_path(MPFR_INCLUDE_DIR mpfr.h REQUIRED)
find_library(MPFR_LIBRARY mpfr REQUIRED)

add_library(
  nnrun_conformance STATIC
  abi_cases.cpp abi_program_cases.cpp accuracy.cpp collective_cases.cpp diagnosis.cpp draft.cpp examiner.cpp
  index_cases.cpp known_answer_cases.cpp loop_cases.cpp map_cases.cpp matrix_cases.cpp
  layer_cases.cpp lookalike_cases.cpp member_cases.cpp fast_math_cases.cpp
  random_cases.cpp random_moves.cpp recurrence_cases.cpp report.cpp report_json.cpp rules.cpp scope.cpp
  shrink.cpp suite.cpp sum_cases.cpp supervisor.cpp training_cases.cpp)
nnrun_share_headers(nnrun_conformance)
target_include_directories(nnrun_conformance SYSTEM PRIVATE ${MPFR_INCLUDE_DIR})
target_link_libraries(nnrun_conformance PUBLIC nnrun_run
                      PRIVATE nlohmann_json::nlohmann_json Threads::Threads
                              ${MPFR_LIBRARY})
# The time goes into the plugins, so optimising this code would only slow the build.
target_compile_options(nnrun_conformance PRIVATE -O0)
set_source_files_properties(draft.cpp rules.cpp PROPERTIES COMPILE_OPTIONS -O2)
