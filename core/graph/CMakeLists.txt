nnrun_add_core_library(graph graph.cpp lowering.cpp node_writer.cpp reverse.cpp forward_mode.cpp
                       time_loops.cpp time_schedule.cpp)
target_link_libraries(nnrun_graph PUBLIC nnrun_ir)
