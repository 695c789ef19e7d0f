#include <algorithm>
#include <array>
#include <bit>

#include "nnrun/math.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/shuffles.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnrun::cpu::HWY_NAMESPACE {
namespace {

constexpr int64_t most_walkers = 256;

const int32_t* row_of(const void* tile, const Strides& strides, int64_t row) {
  return static_cast<const int32_t*>(tile) + row * strides.row;
}

/// nnrun_shuffle for many positions. Each pass takes all that are still outside the range through
/// the network together, so that it runs in vectors and no branch depends on a position.
void walk_cycles(int32_t key, int32_t size, const int32_t* positions, int64_t count, int32_t* out) {
  const auto last = static_cast<uint32_t>(size - 1);
  const auto bits = static_cast<int>(std::bit_width(last));
  const uint32_t mixed_key = nnrun_scramble(nnrun_scramble(static_cast<uint32_t>(key)) ^ last);
  std::array<uint32_t, most_walkers> values;
  std::array<uint32_t, most_walkers> lanes;
  for (uint32_t lane = 0; lane < count; ++lane) {
    values[lane] = static_cast<uint32_t>(std::clamp(positions[lane], 0, size - 1));
    lanes[lane] = lane;
  }
  while (count > 0) {
    const auto pass = [&](int width) HWY_ATTR {
      for (int64_t i = 0; i < count; ++i) values[i] = nnrun_feistel(mixed_key, values[i], width);
    };
    // From 12 bits on the rounds are of one number, and the compiler must see that.
    bits < 12 ? pass(bits) : pass(std::max(bits, 12));
    int64_t outside = 0;
    for (int64_t i = 0; i < count; ++i) {
      const uint32_t value = values[i];
      const uint32_t lane = lanes[i];
      out[lane] = static_cast<int32_t>(value);
      values[outside] = value;
      lanes[outside] = lane;
      outside += value > last ? 1 : 0;
    }
    count = outside;
  }
}

}  // namespace

void shuffle_each(const TileShape& shape, void* out, const void* a, const void* b, const void* c) {
  for (int64_t row = 0; row < shape.rows; ++row) {
    for (int64_t lane = 0; lane < shape.lanes; ++lane) {
      const auto in = [&](const void* tile, const Strides& strides) {
        return row_of(tile, strides, row)[lane * strides.lane];
      };
      static_cast<int32_t*>(out)[row * shape.out.row + lane] =
          nnrun_shuffle(in(a, shape.in[0]), in(b, shape.in[1]), in(c, shape.in[2]));
    }
  }
}

void shuffle_alike(const TileShape& shape, void* out, const void* a, const void* b, const void* c) {
  for (int64_t row = 0; row < shape.rows; ++row) {
    const int32_t key = *row_of(a, shape.in[0], row);
    const int32_t size = *row_of(c, shape.in[2], row);
    int32_t* const to = static_cast<int32_t*>(out) + row * shape.out.row;
    if (size < 2) {
      std::fill_n(to, shape.lanes, 0);
      continue;
    }
    for (int64_t lane = 0; lane < shape.lanes; lane += most_walkers) {
      walk_cycles(key, size, row_of(b, shape.in[1], row) + lane,
                  std::min(most_walkers, shape.lanes - lane), to + lane);
    }
  }
}

}  // namespace nnrun::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
