#if __has_include(<Random123/philox.h>)
#include <Random123/philox.h>
#endif
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <set>
#include <vector>

#include "nnrun/math.h"

namespace nnrun {
namespace {

/// Draws `cell_of(0)`, `cell_of(1)`... and expects Pearson's statistic within 4.5 standard
/// deviations, by the Wilson-Hilferty approximation.
template <typename CellOf>
void expect_uniform(int cells, int draws, CellOf cell_of) {
  std::vector<int> counts(cells);
  for (int draw = 0; draw < draws; ++draw) ++counts.at(cell_of(draw));
  const double expected = static_cast<double>(draws) / cells;
  double statistic = 0;
  for (const int count : counts) statistic += (count - expected) * (count - expected) / expected;
  const double variance = 2.0 / (9 * (cells - 1));
  EXPECT_NEAR(std::cbrt(statistic / (cells - 1)), 1 - variance, 4.5 * std::sqrt(variance));
}

/// Numbers the orderings of a shuffle's first `length` elements from 0 without gaps.
int prefix_rank(int key, int size, int length) {
  std::vector<int> taken;
  int rank = 0;
  for (int position = 0; position < length; ++position) {
    const int element = nnrun_shuffle(key, position, size);
    int among_the_rest = element;
    for (const int earlier : taken) among_the_rest -= earlier < element ? 1 : 0;
    rank = rank * (size - position) + among_the_rest;
    taken.push_back(element);
  }
  return rank;
}

TEST(Random, IsPhilox2x32) {
#if __has_include(<Random123/philox.h>)
  for (std::uint32_t i = 0; i < 1000; ++i) {
    const philox2x32_key_t key{{i * 0x85ebca6bU}};
    const philox2x32_ctr_t counter{{0 - i, i * i * 0x01000193U}};
    const auto as_signed = [](std::uint32_t word) { return static_cast<std::int32_t>(word); };
    ASSERT_EQ(nnrun_random(as_signed(key[0]), as_signed(counter[0]), as_signed(counter[1])),
              as_signed(philox2x32_R(10, counter, key)[0]));
  }
#else
  GTEST_SKIP() << "Random123 is not installed";
#endif
}

TEST(Shuffle, IsABijection) {
  for (const int size : {1, 2, 3, 4, 5, 7, 31, 32, 33, 1000, 2048, 2049, 20000, 65537}) {
    std::vector<bool> seen(size);
    for (int position = 0; position < size; ++position) {
      const int element = nnrun_shuffle(-size, position, size);
      ASSERT_FALSE(seen.at(element)) << "size " << size;
      seen[element] = true;
    }
  }
}

TEST(Shuffle, IsTotal) {
  for (const int size : {INT32_MIN, -1, 0, 1}) EXPECT_EQ(nnrun_shuffle(7, 3, size), 0);
  EXPECT_EQ(nnrun_shuffle(7, INT32_MIN, 100), nnrun_shuffle(7, 0, 100));
  EXPECT_EQ(nnrun_shuffle(7, INT32_MAX, 100), nnrun_shuffle(7, 99, 100));
  std::set<int> elements;
  for (int i = 1; i <= 100; ++i) elements.insert(nnrun_shuffle(7, INT32_MAX - i, INT32_MAX));
  EXPECT_EQ(elements.size(), 100U);
  EXPECT_GE(*elements.begin(), 0);
}

TEST(Shuffle, ConsecutiveKeysDrawEveryOrderOfATinySetEvenly) {
  for (int size = 2, orders = 2; size <= 7; orders *= ++size) {
    SCOPED_TRACE(size);
    expect_uniform(orders, 50000, [size](int key) { return prefix_rank(key, size, size); });
  }
}

TEST(Shuffle, ConsecutiveKeysDrawTheFirstPairEvenly) {
  for (const int size : {8, 9, 16, 17, 32, 33, 64, 100}) {
    SCOPED_TRACE(size);
    expect_uniform(size * (size - 1), 100000,
                   [size](int key) { return prefix_rank(key, size, 2); });
  }
}

TEST(Shuffle, NeighbouringPositionsAndKeysAreUnrelated) {
  for (const int size : {2049, 4096, 20000}) {
    for (const int key_step : {0, 1}) {
      SCOPED_TRACE(testing::Message() << "size " << size << ", key step " << key_step);
      // An element never meets itself within one order, so that gap is left out there.
      const int least_gap = 1 - key_step;
      expect_uniform(size - least_gap, 200000, [=](int draw) {
        const int key = draw / 100;
        const int position = draw % 100;
        const int gap = nnrun_shuffle(key + key_step, position + least_gap, size) -
                        nnrun_shuffle(key, position, size);
        return (gap + size) % size - least_gap;
      });
    }
  }
}

}  // namespace
}  // namespace nnrun
