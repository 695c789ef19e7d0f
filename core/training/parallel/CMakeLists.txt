target_sources(
  nnrun_training
  PRIVATE agreement.cpp driven_program.cpp excerpt.cpp feeder.cpp late_sums.cpp link.cpp
          member_news.cpp packing.cpp processes.cpp rank.cpp rewriting.cpp shards.cpp
          shared_loop.cpp streamed_data.cpp tree.cpp)
find_package(Threads REQUIRED)
target_link_libraries(nnrun_training PRIVATE Threads::Threads)
