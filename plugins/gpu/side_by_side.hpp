#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <string>
#include <thread>
#include <vector>

namespace nnrun::gpu {

/// What `compile` makes of each source, on as many threads as there are cores.
template <typename Compile>
auto compile_side_by_side(const std::vector<std::string>& sources, const Compile& compile) {
  std::vector<decltype(compile(sources.front()))> results(sources.size());
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t own = next++; own < sources.size(); own = next++) {
      results[own] = compile(sources[own]);
    }
  };
  const size_t threads = std::min<size_t>(sources.size(), std::thread::hardware_concurrency());
  std::vector<std::future<void>> others;
  while (others.size() + 1 < threads) others.push_back(std::async(std::launch::async, work));
  work();
  for (std::future<void>& other : others) other.get();
  return results;
}

}  // namespace nnrun::gpu
