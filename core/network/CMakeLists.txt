nnrun_add_core_library(network activation.cpp forward.cpp initial_weights.cpp loss.cpp network.cpp)
target_link_libraries(nnrun_network PUBLIC nnrun_graph nnrun_math)
