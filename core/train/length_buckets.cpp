#include "train/length_buckets.hpp"

#include <numeric>

namespace nnrun {
namespace {

/// A bucket's longest over its shortest, at most.
constexpr int64_t bucket_ratio = 3;
/// Fewer padded steps aren't worth a program, which a GPU has to compile.
constexpr int64_t steps_worth_a_bucket = 1 << 16;

std::vector<int64_t> sorted_lengths(std::span<const Sequence> sequences) {
  std::vector<int64_t> lengths(sequences.size());
  std::ranges::transform(sequences, lengths.begin(), &Sequence::length);
  std::ranges::sort(lengths);
  return lengths;
}

/// Takes buckets off the long end, for as long as the rest `needs_cut`.
LengthBuckets cut_into_buckets(std::span<const int64_t> rest, const auto& needs_cut) {
  LengthBuckets buckets;
  while (!rest.empty()) {
    buckets.insert(buckets.begin(), rest.back());
    if (!needs_cut(rest)) break;
    rest = {rest.begin(), std::ranges::upper_bound(rest, rest.back() / bucket_ratio)};
  }
  return buckets;
}

}  // namespace

LengthBuckets buckets_for_evaluation(std::span<const Sequence> sequences) {
  return cut_into_buckets(sorted_lengths(sequences), [](std::span<const int64_t> rest) {
    return std::ssize(rest) * rest.back() >
           2 * std::reduce(rest.begin(), rest.end()) + steps_worth_a_bucket;
  });
}

LengthBuckets buckets_for_training(std::span<const Sequence> sequences, int64_t batch,
                                   int64_t members) {
  const std::vector<int64_t> lengths = sorted_lengths(sequences);
  // Costs are padded steps. A lone sequence may take a device as long as a whole batch does, it is
  // padded to about twice its length, and the other members wait for it.
  const auto count = static_cast<double>(lengths.size());
  const double lone_step = 2 * static_cast<double>(batch) * static_cast<double>(members);
  double least = (count * static_cast<double>(lengths.back()) - steps_worth_a_bucket) / 2,
         lone_cost = 0;
  size_t together = lengths.size();
  for (size_t first_alone = lengths.size() - 1; first_alone > 0; --first_alone) {
    lone_cost += lone_step * static_cast<double>(lengths[first_alone]);
    const double cost = count * static_cast<double>(lengths[first_alone - 1]) + lone_cost;
    if (cost >= least || lengths[first_alone - 1] == lengths[first_alone]) continue;
    least = cost;
    together = first_alone;
  }
  LengthBuckets buckets =
      cut_into_buckets(std::span(lengths).subspan(together), [](auto /*rest*/) { return true; });
  buckets.insert(buckets.begin(), lengths[together - 1]);
  return buckets;
}

}  // namespace nnrun
