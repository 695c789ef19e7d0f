nnrun_add_core_library(
  run
  agreement.cpp model_selection.cpp device_choice.cpp run_plan_text.cpp memory_check.cpp downcast.cpp
  plan_text.cpp predict.cpp provenance.cpp record_migration.cpp recorder.cpp run.cpp run_record.cpp
  run_saver.cpp scores.cpp watchdog.cpp)
target_link_libraries(nnrun_run PUBLIC nnrun_train)
