// Random numbers and shuffles.
#if defined(__GNUC__) && !defined(__clang__)
// GCC then interleaves the vectors of a group.
#pragma GCC optimize("schedule-insns", "sched-pressure")
#endif

#include <algorithm>
#include <array>
#include <bit>

#include "nnrun/math.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/random.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnrun::cpu::HWY_NAMESPACE {
namespace {

HWY_INLINE Vector<uint32_t> multiply_high(Vector<uint32_t> a, Vector<uint32_t> b) {
#if HWY_TARGET == HWY_SCALAR
  return splat(nnrun_multiply_high(hn::GetLane(a), hn::GetLane(b)));
#else
  const Tag<uint32_t> tag;
  const auto even = hn::ShiftRight<32>(hn::MulEven(a, b));
  const auto odd = hn::MulEven(hn::DupOdd(a), hn::DupOdd(b));
  return hn::OddEven(hn::BitCast(tag, odd), hn::BitCast(tag, even));
#endif
}

/// Each round of Philox waits for the one before, so several vectors go through them together.
constexpr int64_t words_at_once = 4;
using Words = std::array<Vector<uint32_t>, words_at_once>;
static_assert(words_at_once == 4, "splat_words lists them");

#define NNRUN_ON_WORDS(name, function)                                       \
  HWY_INLINE Words name(Words a, const Words& b) {                           \
    for (int64_t i = 0; i < words_at_once; ++i) a[i] = function(a[i], b[i]); \
    return a;                                                                \
  }
NNRUN_ON_WORDS(add_words, hn::Add)
NNRUN_ON_WORDS(xor_words, hn::Xor)
NNRUN_ON_WORDS(multiply_words, hn::Mul)
NNRUN_ON_WORDS(multiply_words_high, multiply_high)

HWY_INLINE Words splat_words(uint32_t value) {
  // std::array's default constructor isn't compiled for the target, so on Arm it can't make
  // vectors.
  const Vector<uint32_t> word = splat(value);
  return {word, word, word, word};
}

#define NNM_FUNCTION HWY_INLINE
#define NNM_NAME(name) name
#define NNM_WORD Words
#define NNM_WORD_SPLAT splat_words
#define NNM_WORD_ADD add_words
#define NNM_WORD_XOR xor_words
#define NNM_WORD_MUL multiply_words
#define NNM_WORD_MUL_HIGH multiply_words_high
#include "nnrun/math_philox-inl.h"

/// Where the i-th of the words from `lane` on lies. Those past the row's end repeat its last.
HWY_INLINE int64_t word_lane(const TileShape& shape, int64_t lane, int64_t i) {
  return std::min(lane + i * lanes_of<uint32_t>, shape.lanes - lanes_of<uint32_t>);
}

HWY_INLINE Words load_words(const TileShape& shape, int input, const void* tile, int64_t row,
                            int64_t lane) {
  const uint32_t* const from = static_cast<const uint32_t*>(tile) + row * shape.in[input].row;
  Words words = splat_words(*from);
  if (shape.in[input].lane == 0) return words;
  for (int64_t i = 0; i < words_at_once; ++i) words[i] = load(from + word_lane(shape, lane, i));
  return words;
}

constexpr int64_t most_walkers = 1024;

const int32_t* row_of(const void* tile, const Strides& strides, int64_t row) {
  return static_cast<const int32_t*>(tile) + row * strides.row;
}

/// nnrun_shuffle for many positions. Each pass takes all that are still outside the range through
/// the network together, so that it runs in vectors and no branch depends on a position.
void walk_cycles(int32_t key, int32_t size, const int32_t* positions, int64_t count, int32_t* out) {
  // As with Philox, one vector would wait for itself.
  constexpr int64_t group = words_at_once * lanes_of<uint32_t>;
  const auto last = static_cast<uint32_t>(size - 1);
  const auto bits = static_cast<int>(std::bit_width(last));
  const uint32_t mixed_key = nnrun_scramble(nnrun_scramble(static_cast<uint32_t>(key)) ^ last);
  std::array<uint32_t, most_walkers> values;
  std::array<uint32_t, most_walkers> lanes;
  std::fill_n(values.begin() + (count - 1) / group * group, group, 0);
  for (int32_t lane = 0; lane < static_cast<int32_t>(count); ++lane) {
    values[lane] = static_cast<uint32_t>(std::min(std::max(int32_t{positions[lane]}, 0), size - 1));
    lanes[lane] = static_cast<uint32_t>(lane);
  }
  while (count > 0) {
    const auto pass = [&](int width) HWY_ATTR __attribute__((always_inline)) {
      for (uint32_t* it = values.data(); it < values.data() + count; it += group) {
        for (int64_t i = 0; i < group; ++i) it[i] = nnrun_feistel(mixed_key, it[i], width);
      }
    };
    // Each range of bits has one number of rounds, and the compiler must see that.
    if (bits < 6) pass(std::min(bits, 5));
    if (bits >= 6 && bits < 12) pass(std::clamp(bits, 6, 11));
    if (bits >= 12) pass(std::max(bits, 12));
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

void draw_random(const TileShape& shape, void* out, const void* a, const void* b, const void* c) {
  for (int64_t row = 0; row < shape.rows; ++row) {
    uint32_t* const to = static_cast<uint32_t*>(out) + row * shape.out.row;
    for (int64_t lane = 0; lane < shape.lanes; lane += words_at_once * lanes_of<uint32_t>) {
      const Words drawn =
          philox(load_words(shape, 0, a, row, lane), load_words(shape, 1, b, row, lane),
                 load_words(shape, 2, c, row, lane));
      for (int64_t i = 0; i < words_at_once; ++i) store(drawn[i], to + word_lane(shape, lane, i));
    }
  }
}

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
