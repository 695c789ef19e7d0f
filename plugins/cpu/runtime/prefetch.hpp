#pragma once

#include <vector>

#include "cpu/runtime/step.hpp"

namespace nnrun::cpu {

/// The rows of a tile that other cores have probably read, and that this one is about to write.
/// Stores would take the lines from them one after another.
class WritePrefetch {
 public:
  WritePrefetch(const View& view, int64_t lanes);
  void operator()(const Frame& frame, int64_t rows) const;

 private:
  Address first_;
  int64_t stride_;
  int64_t bytes_;
};

/// Memory that another core has probably just used. Asking for all of it at once takes little
/// longer than the wait for one cache line.
class Prefetch {
 public:
  /// `count` adjacent elements from the view's first on.
  void add(const View& view, int64_t count, bool for_writing);
  void operator()(const Frame& frame) const;

 private:
  struct Run {
    Address first;
    int64_t bytes;
    bool for_writing;

    bool operator==(const Run&) const = default;
  };
  std::vector<Run> runs_;
};

}  // namespace nnrun::cpu
