nnrun_add_core_library(optimizer adam.cpp clipping.cpp schedule.cpp sgd.cpp tensor_update.cpp)
target_link_libraries(nnrun_optimizer PUBLIC nnrun_graph nnrun_job PRIVATE nnrun_math)
