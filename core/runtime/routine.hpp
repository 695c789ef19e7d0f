#pragma once

#include <cstdint>
#include <functional>
#include <utility>

namespace nnrun {

/// A program made ready in a workspace: one executable, or where devices exchange bytes or data is
/// streamed, several that the host drives.
class Routine {
 public:
  using Runner = std::function<void(uint64_t first, uint64_t end)>;
  explicit Routine(Runner runner) : runner_(std::move(runner)) {}

  /// May return before the work is done. The range is that of the program's ranged loop.
  void run(uint64_t first = 0, uint64_t end = UINT64_MAX) const { runner_(first, end); }

 private:
  Runner runner_;
};

}  // namespace nnrun
