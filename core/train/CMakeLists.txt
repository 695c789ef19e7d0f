nnrun_add_core_library(
  train
  answers.cpp model_batch.cpp divergence.cpp epoch_loop.cpp epoch_program.cpp epoch_result.cpp
  evaluator.cpp example.cpp interruption.cpp loading.cpp sample_weights.cpp memory_need.cpp
  minibatch_method.cpp minibatch_trainer.cpp named_program.cpp network_choice.cpp
  optimizer_choice.cpp optimizers.cpp plan.cpp row_example.cpp rows.cpp sequence_data.cpp
  sequence_example.cpp slicer.cpp state_transfer.cpp workspace.cpp)
target_link_libraries(nnrun_train PUBLIC nnrun_runtime nnrun_optim nnrun_report nnrun_store)
foreach(folder ensemble full_batch least_squares parallel)
  add_subdirectory(${folder})
endforeach()
