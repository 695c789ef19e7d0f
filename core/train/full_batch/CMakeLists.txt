target_sources(
  nnrun_train
  PRIVATE descent_programs.cpp
          descent_trainer.cpp
          example_sum.cpp
          lbfgs.cpp
          line_search.cpp
          objective.cpp
          rprop.cpp
          scg.cpp
          settings.cpp
          slabs.cpp
          vectors.cpp)
