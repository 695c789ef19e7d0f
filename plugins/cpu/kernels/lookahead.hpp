#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace nnrun::cpu {

/// Memory that will be needed after a sum. Its kernel asks for a little before each microtile, so
/// the wait for it passes while the multipliers are busy.
class Lookahead {
 public:
  /// `runs` runs of `bytes` each, `stride` bytes apart.
  struct Region {
    const std::byte* first;
    int64_t stride;
    int64_t runs;
    int64_t bytes;
  };

  /// Regions beyond the first few are left to the hardware. The last one comes first.
  void add(const Region& region) {
    if (count_ == regions_.size() || region.runs == 0 || region.bytes == 0) return;
    regions_[count_++] = region;
    lines_ += region.runs * lines_in(region);
  }

  void spread_over(int64_t microtiles) { lines_in_step_ = lines_ / microtiles + 1; }

  /// Asks for a microtile's share, but for the lines that it will ask for one by one.
  void step(int64_t single_lines = 0) {
    for (int64_t left = lines_in_step_ - single_lines; left > 0 && has_line();) {
      const int64_t count = std::min(left, left_in_run_);
      for (int64_t index = 0; index < count; ++index)
        __builtin_prefetch(next_ + index * line, 0, 2);
      next_ += count * line;
      left_in_run_ -= count;
      left -= count;
    }
  }

  void fetch_line() {
    if (!has_line()) return;
    __builtin_prefetch(next_, 0, 2);
    next_ += line;
    --left_in_run_;
  }

 private:
  static constexpr int64_t line = 64;

  /// Begins the next run if need be.
  bool has_line() {
    if (left_in_run_ > 0) [[likely]]
      return true;
    if (count_ == 0) return false;
    Region& region = regions_[count_ - 1];
    next_ = region.first;
    left_in_run_ = lines_in(region);
    region.first += region.stride;
    if (--region.runs == 0) --count_;
    return true;
  }

  static int64_t lines_in(const Region& region) {
    const auto start = static_cast<int64_t>(reinterpret_cast<uintptr_t>(region.first) % line);
    return (start + region.bytes + line - 1) / line;
  }

  std::array<Region, 12> regions_;
  size_t count_ = 0;
  int64_t lines_ = 0;
  int64_t lines_in_step_ = 0;
  const std::byte* next_ = nullptr;
  int64_t left_in_run_ = 0;
};

}  // namespace nnrun::cpu
