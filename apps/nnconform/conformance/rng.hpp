#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace nnrun::conformance {

/// The choices that make up a case: Steele, Lea and Flood's SplitMix64, seeded by the case's name,
/// so that a name is all it takes to build the case again.
class Rng {
 public:
  explicit Rng(std::string_view name) {
    for (const char letter : name) state_ = bits() ^ static_cast<unsigned char>(letter);
  }

  uint64_t bits() {
    uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
  }
  /// Both ends included.
  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(bits() % static_cast<uint64_t>(high - low + 1));
  }
  /// In [0, 1).
  double fraction() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  bool chance(double probability) { return fraction() < probability; }
  template <typename T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[bits() % choices.size()];
  }

 private:
  uint64_t state_ = 0;
};

}  // namespace nnrun::conformance
