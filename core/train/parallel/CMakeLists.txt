target_sources(
  nnrun_train
  PRIVATE driven_program.cpp program_slice.cpp feeder.cpp overlapped_sums.cpp launcher.cpp
          link.cpp state_sync.cpp packing.cpp processes.cpp rank.cpp rank_watchdog.cpp
          rewriting.cpp shards.cpp shared_loop.cpp stall.cpp streamed_data.cpp tree.cpp)
find_package(Threads REQUIRED)
target_link_libraries(nnrun_train PRIVATE Threads::Threads)
