target_sources(
  nnrun_train
  PRIVATE damping.cpp
          evidence.cpp
          jacobian.cpp
          lm_method.cpp
          lm_programs.cpp
          lm_trainer.cpp
          normal_matrix.cpp
          row_jacobian.cpp
          sequence_jacobian.cpp
          slab_size.cpp)
