nnrun_add_core_library(graph graph.cpp lowering.cpp reverse.cpp)
target_link_libraries(nnrun_graph PUBLIC nnrun_program)
