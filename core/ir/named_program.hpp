#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "ir/program.hpp"

namespace nnrun {

/// A device's place among those that train one network together.
struct Share {
  int64_t rank = 0;
  int64_t count = 1;
};

/// Consecutive elements of a buffer that go to another device, or come from one.
struct Parcel {
  int64_t peer;
  Operand first;
  int64_t count;
};

/// A point in a program where devices swap parcels. All of them have the same points.
struct Exchange {
  std::vector<Parcel> sends, receives;
  /// If not, the parcels travel beside what follows, up to the next exchange that waits.
  bool waits = true;
};

/// A program whose bound buffers have names, so that it can be written without a device.
class NamedProgram : public Program {
 public:
  explicit NamedProgram(bool fast_math = false, Share share = {}) : share_(share) {
    set_flags(fast_math ? NNRUN_FAST_MATH : 0);
  }

  /// Element 0 of a member's own array of this name; the first call makes it.
  Operand named(const std::string& name, Type type, int64_t count, bool is_common = false);
  /// The same for an array that all members read, and none writes.
  Operand common(const std::string& name, Type type, int64_t count) {
    return named(name, type, count, true);
  }
  bool is_common(const std::string& name) const {
    return common_buffers_.contains(names_.at(name).buffer);
  }
  const std::map<std::string, Operand>& names() const { return names_; }
  Share share() const { return share_; }

  /// Only sequential loops may be open.
  void exchange(Exchange parcels);
  /// By the index of the empty loop that marks each one's place.
  const std::map<size_t, Exchange>& exchanges() const { return exchanges_; }

  /// This program for several members at once, each with its own copy of the `named` arrays.
  NamedProgram for_members(int64_t count) const;

 private:
  Share share_;
  std::map<std::string, Operand> names_;
  std::set<int32_t> common_buffers_;
  std::map<size_t, Exchange> exchanges_;
};

}  // namespace nnrun
