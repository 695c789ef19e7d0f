target_sources(nnrun_train PRIVATE ensemble.cpp member_mean.cpp target_jobs.cpp)
