nnrun_add_core_library(optim adam.cpp clipping.cpp schedule.cpp sgd.cpp tensor_update.cpp)
target_link_libraries(nnrun_optim PUBLIC nnrun_graph nnrun_job PRIVATE nnrun_math)
