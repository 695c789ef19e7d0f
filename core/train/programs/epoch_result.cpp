#include "train/programs/epoch_result.hpp"

#include <bit>

#include "graph/lowering.hpp"

namespace nnrun {
namespace {

constexpr const char* result_name = "epoch_result";
enum Word { loss_low, loss_high, digest_low, digest_high, word_count };

/// Adds each row of `terms` into a few thousand lanes, which a GPU can work on side by side.
TensorView fold_into_lanes(Program& program, const TensorView& terms) {
  constexpr int64_t lanes = 4096;
  const int64_t rows = terms.shape.m, count = terms.shape.n;
  const TensorView folded{program.local(Type::i32, rows * lanes), {rows, lanes}};
  const auto fold = [&](int64_t first, int64_t end, int64_t depth) {
    if (first == end) return;
    program.reduce(NNRUN_ADD, {terms.shape.m, end - first}, {depth, depth},
                   folded.elements().at(first), terms.elements().at(first).along(Axis::k, lanes));
  };
  fold(0, count % lanes, count / lanes + 1);
  fold(count % lanes, lanes, count / lanes);
  return folded;
}

/// Each half sums a hash of every weight's bits and place. Integer sums have no order.
void write_digest(Program& program, const Operand& out, const Operand& weights, int64_t count) {
  const Shape shape{2, count};
  const auto words = [&] { return TensorView{program.local(Type::i32, 2 * count), shape}; };
  const Operand low = words().elements(), high = words().elements(), key = words().elements();
  const TensorView hashes = words();
  program.map(NNRUN_LOW_BITS, shape, low, {weights.along(Axis::n)});
  program.map(NNRUN_HIGH_BITS, shape, high, {weights.along(Axis::n)});
  program.iota(shape, key, Operand().along(Axis::m).along(Axis::n, 2));
  program.map(NNRUN_RANDOM, shape, hashes.elements(), {key, low, high});
  const TensorView terms = count > longest_flat_sum ? fold_into_lanes(program, hashes) : hashes;
  program.reduce(NNRUN_ADD, {2, 1}, {terms.shape.n, sum_block}, out.along(Axis::m),
                 terms.first.along(Axis::m, terms.shape.n).along(Axis::k));
}

}  // namespace

void write_epoch_result(NamedProgram& program, const Operand& loss, const Operand& weights,
                        int64_t count) {
  const Operand result = program.named(result_name, Type::i32, word_count);
  program.map(NNRUN_LOW_BITS, {}, result.at(loss_low), {loss});
  program.map(NNRUN_HIGH_BITS, {}, result.at(loss_high), {loss});
  program.set_label("digest");
  write_digest(program, result.at(digest_low), weights, count);
}

std::vector<EpochResult> read_epoch_results(const Workspace& workspace, Type type) {
  const std::vector<uint32_t> words = workspace[result_name].memory.read<uint32_t>();
  std::vector<EpochResult> results;
  for (size_t first = 0; first < words.size(); first += word_count) {
    const uint32_t* own = &words[first];
    const auto pair = [&](Word low) { return uint64_t{own[low + 1]} << 32 | own[low]; };
    const double loss = type == Type::f32 ? std::bit_cast<float>(own[loss_low])
                                          : std::bit_cast<double>(pair(loss_low));
    results.push_back({loss, pair(digest_low)});
  }
  return results;
}

}  // namespace nnrun
