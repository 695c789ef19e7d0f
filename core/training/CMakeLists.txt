nnrun_add_core_library(
  training
  checkpointing.cpp
  device_choice.cpp
  epoch_loop.cpp
  epoch_program.cpp
  epoch_result.cpp
  evaluator.cpp
  interruption.cpp
  memory_need.cpp
  minibatch_trainer.cpp
  plan.cpp
  plan_text.cpp
  predict.cpp
  rows.cpp
  run.cpp
  workspace.cpp)
target_link_libraries(nnrun_training PUBLIC nnrun_backend nnrun_optimizer nnrun_report nnrun_store)
