target_sources(nnrun_training PRIVATE example_sum.cpp objective.cpp settings.cpp slabs.cpp vectors.cpp)
