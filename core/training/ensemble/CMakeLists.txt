target_sources(nnrun_training PRIVATE ensemble.cpp ensemble_text.cpp member_mean.cpp target_jobs.cpp)
