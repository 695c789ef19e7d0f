#pragma once

#include <algorithm>
#include <future>
#include <thread>
#include <vector>

namespace nnrun {

/// Calls `work(first, count)` on pieces of [0, all), each on a thread of its own if one can be had.
/// No piece is smaller than `fewest`, unless it is the only one.
template <typename Work>
void in_pieces(size_t all, size_t fewest, const Work& work) {
  static const size_t most = std::clamp(std::thread::hardware_concurrency(), 1U, 8U);
  const size_t pieces = std::clamp<size_t>(all / fewest, 1, most);
  const auto work_on = [&](size_t piece) {
    const size_t first = all * piece / pieces;
    work(first, all * (piece + 1) / pieces - first);
  };
  std::vector<std::future<void>> others;
  for (size_t piece = 1; piece < pieces; ++piece) {
    others.push_back(std::async(work_on, piece));
  }
  work_on(0);
  for (std::future<void>& other : others) other.get();
}

}  // namespace nnrun
