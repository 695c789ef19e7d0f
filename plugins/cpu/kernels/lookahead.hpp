#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace nnrun::cpu {

/// Memory that will be needed after a sum. Its kernel asks for a little before each patch, so the
/// wait for it passes while the multipliers are busy.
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
    bytes_ += region.runs * ((region.bytes + line - 1) / line * line);
  }

  void spread_over(int64_t patches) { bytes_in_step_ = bytes_ / patches + 1; }

  void step() {
    for (int64_t left = bytes_in_step_; left > 0 && count_ > 0;) {
      Region& region = regions_[count_ - 1];
      const int64_t end = std::min(region.bytes, done_ + left);
      int64_t at = done_;
      for (; at < end; at += line) __builtin_prefetch(region.first + at, 0, 2);
      left -= at - done_;
      done_ = at;
      if (at < region.bytes) return;
      done_ = 0;
      region.first += region.stride;
      if (--region.runs == 0) --count_;
    }
  }

 private:
  static constexpr int64_t line = 64;

  std::array<Region, 8> regions_;
  size_t count_ = 0;
  int64_t bytes_ = 0;
  int64_t bytes_in_step_ = 0;
  int64_t done_ = 0;  ///< Of the run under way.
};

}  // namespace nnrun::cpu
