// Each device sums its subtrees, and gets a slice of everyone's sums. It adds them in the order of
// the tree, and hands its slice of the totals to all. Only bytes travel, so no bit depends on how.
#include "ir/parallel/shards.hpp"

#include <algorithm>

#include "ir/parallel/overlapped_sums.hpp"
#include "ir/parallel/packing.hpp"

namespace nnrun {
namespace {

class SharedSum {
 public:
  SharedSum(NamedProgram& program, int64_t blocks)
      : program_(program),
        rank_(program.share().rank),
        blocks_(blocks),
        dealt_(deal_subtrees(blocks, program.share().count)) {}

  std::vector<TensorView> write(const SubtreeSums& write_sums) {
    const size_t first = program_.instructions().size();
    std::vector<TensorView> sums = write_sums(is_idle() ? Subtree{0, 1} : dealt_[rank_].front());
    type_ = sums.front().first.element_type();
    const Packing packing(sums);
    if (is_idle()) {
      program_.instructions().resize(first);  // It only had to learn the shapes.
      for (const Packing::Bucket& bucket : packing.buckets()) scatter(bucket.elements);
    } else {
      write_own(packing, write_sums, std::move(sums), first);
    }
    program_.exchange({});

    const Operand totals = program_.local(type_, packing.size());
    program_.set_label("sum of the devices' sums");
    for (const Slice& slice : slices_) {
      const auto [start, count] = slice.elements;
      if (count == 0) continue;
      program_.map(NNRUN_COPY, {1, count}, totals.at(start).along(Axis::n),
                   {add(slice, {0, blocks_})});
    }
    if (!all_add_everything()) gather(packing, totals);
    return packing.unpack(program_, totals);
  }

 private:
  /// The part of a bucket that this device adds up, and where each subtree's sum of it lies.
  struct Slice {
    FlatRange elements;
    std::vector<std::pair<Subtree, Operand>> sums;
  };

  int64_t workers() const { return std::ssize(dealt_); }
  bool is_idle() const { return rank_ >= workers(); }
  /// Two devices send no more this way, and wait for each other only once.
  bool all_add_everything() const { return workers() <= 2; }

  FlatRange slice_of(FlatRange bucket, int64_t rank) const {
    if (all_add_everything()) return bucket;
    const auto edge = [&](int64_t at) {
      return bucket.count * std::min(at, workers()) / workers();
    };
    return {bucket.first + edge(rank), edge(rank + 1) - edge(rank)};
  }

  /// `sums` are those of the first subtree, whose instructions start at `first`.
  void write_own(const Packing& packing, const SubtreeSums& write_sums,
                 std::vector<TensorView> sums, size_t first) {
    const std::vector<Packing::Bucket>& buckets = packing.buckets();
    own_.push_back(program_.local(type_, packing.size()));
    for (const Subtree next : std::span(dealt_[rank_]).subspan(1)) {
      for (const auto& bucket : buckets) packing.pack(program_, bucket, sums, own_.back());
      first = program_.instructions().size();
      sums = write_sums(next);
      own_.push_back(program_.local(type_, packing.size()));
    }
    const auto largest_in = [&](const Packing::Bucket& bucket) {
      return sums[bucket.tensors.front()].first.buffer;
    };
    std::vector<int32_t> later;
    for (const auto& bucket : std::span(buckets).subspan(1)) later.push_back(largest_in(bucket));
    const OverlappedSums late(program_, first, later);
    for (const Packing::Bucket& bucket : buckets) {
      late.write(largest_in(bucket));
      packing.pack(program_, bucket, sums, own_.back());
      scatter(bucket.elements);
    }
  }

  void scatter(FlatRange bucket) {
    Exchange exchange{.waits = false};
    Slice& slice = slices_.emplace_back(Slice{slice_of(bucket, rank_)});
    for (int64_t peer = 0; peer < program_.share().count; ++peer) {
      const FlatRange theirs = slice_of(bucket, peer);
      for (size_t index = 0; index < own_.size(); ++index) {
        const Operand sum = own_[index].at(theirs.first);
        peer == rank_ ? slice.sums.push_back({dealt_[rank_][index], sum})
                      : exchange.sends.push_back({peer, sum, theirs.count});
      }
      if (peer == rank_ || peer >= workers()) continue;
      for (const Subtree subtree : dealt_[peer]) {
        const Operand sum = program_.local(type_, slice.elements.count);
        exchange.receives.push_back({peer, sum, slice.elements.count});
        slice.sums.emplace_back(subtree, sum);
      }
    }
    program_.exchange(std::move(exchange));
  }

  Operand add(const Slice& slice, Subtree subtree) const {
    for (const auto& [known, sum] : slice.sums) {
      if (known == subtree) return sum.along(Axis::n);
    }
    const auto [left, right] = halves_of(subtree);
    const Operand sum = program_.local(type_, slice.elements.count).along(Axis::n);
    program_.map(NNRUN_ADD, {1, slice.elements.count}, sum, {add(slice, left), add(slice, right)});
    return sum;
  }

  void gather(const Packing& packing, const Operand& totals) const {
    Exchange exchange;
    for (const Packing::Bucket& bucket : packing.buckets()) {
      const FlatRange own = slice_of(bucket.elements, rank_);
      for (int64_t peer = 0; peer < program_.share().count; ++peer) {
        if (peer == rank_) continue;
        const FlatRange theirs = slice_of(bucket.elements, peer);
        exchange.sends.push_back({peer, totals.at(own.first), own.count});
        exchange.receives.push_back({peer, totals.at(theirs.first), theirs.count});
      }
    }
    program_.exchange(std::move(exchange));
  }

  NamedProgram& program_;
  int64_t rank_;
  int64_t blocks_;
  std::vector<std::vector<Subtree>> dealt_;
  Type type_ = Type::f32;
  std::vector<Operand> own_;  ///< The packed sums of each of this device's subtrees
  std::vector<Slice> slices_;
};

}  // namespace

std::vector<TensorView> sum_over_shards(NamedProgram& program, int64_t blocks,
                                        const SubtreeSums& write) {
  if (program.share().count == 1) return write({0, blocks});
  return SharedSum(program, blocks).write(write);
}

}  // namespace nnrun
