find_package(nlohmann_json REQUIRED)

nnrun_add_core_library(
  checking
  attempt.cpp compare.cpp crash_notice.cpp json.cpp passes.cpp probes.cpp replay.cpp search.cpp
  startup_check.cpp survey.cpp text.cpp verify.cpp)
target_link_libraries(nnrun_checking PUBLIC nnrun_run nnrun_trial
                      PRIVATE nlohmann_json::nlohmann_json)
add_dependencies(nnrun_checking survey-plugin)
# The time goes into the plugins, so optimising this code further would only slow the build.
target_compile_options(nnrun_checking PRIVATE -O1)
