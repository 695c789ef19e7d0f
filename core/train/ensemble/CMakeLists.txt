target_sources(nnrun_train PRIVATE run_plan.cpp member_mean.cpp target_jobs.cpp)
