nnrun_add_core_library(
  nn
  activation.cpp
  cell.cpp
  forward.cpp
  initial_weights.cpp
  layer_gates.cpp
  loss.cpp
  network.cpp
  wiring.cpp)
target_link_libraries(nnrun_nn PUBLIC nnrun_graph nnrun_math)
