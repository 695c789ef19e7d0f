target_sources(nnrun_training PRIVATE shards.cpp)
