# Runs small programs under guard, for nnconform and for nnrun's start-up check.
nnrun_add_core_library(trial elements.cpp known_answers.cpp trial.cpp)
target_link_libraries(nnrun_trial PUBLIC nnrun_runtime PRIVATE nnrun::math)
