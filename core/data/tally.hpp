#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/facts.hpp"

namespace nnrun {

/// Counts something that happens to many rows, for one message that names the first.
class Tally {
 public:
  /// `describe_case` is called for the first case alone.
  void add(const auto& describe_case) {
    if (count_++ == 0) first_ = describe_case();
  }

  void append(const Tally& later) {
    if (count_ == 0) first_ = later.first_;
    count_ += later.count_;
  }

  explicit operator bool() const { return count_ > 0; }
  std::size_t count() const { return count_; }

  /// "3 rows <what> (the first: a.csv:12)"
  std::string describe(std::string_view noun, std::string_view what = "") const {
    return counted(count_, noun) + (what.empty() ? "" : " ") + std::string(what) +
           (count_ == 1 ? " (" : " (the first: ") + first_ + ")";
  }

 private:
  std::size_t count_ = 0;
  std::string first_;
};

}  // namespace nnrun
