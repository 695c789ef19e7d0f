#include "gpu/codegen/sums.hpp"

#include <fmt/format.h>

#include <bit>
#include <limits>

namespace nnrun::gpu {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

bool is_max(const Node& sum) { return sum.opcode == NNRUN_REDUCE && sum.function == NNRUN_MAX; }

std::string combiner(const Node& sum) {
  return is_max(sum) ? "GREATEST" : sum.out.type == NNRUN_I32 ? "WRAPPING_ADD" : "ADD";
}

std::string fma_name(const Node& sum) {
  return sum.out.type == NNRUN_F64 ? "nnrun_fma_f64" : "nnrun_fma_f32";
}

}  // namespace

int64_t blocks_in_slice(const Node& sum, int slices) {
  const auto blocks = static_cast<uint64_t>(sdk::divide_up(sum.blocks(), slices));
  return static_cast<int64_t>(slices == 1 ? blocks : std::bit_ceil(blocks));
}

Fillings describe_sum(const Node& sum, int slices) {
  const int64_t blocks = blocks_in_slice(sum, slices);
  return {{"TYPE", type_name(sum.out.type)},
          {"TERMS", sum.k},
          {"BLOCK", sum.block},
          {"BLOCKS", blocks},
          {"LEVELS", std::bit_width(static_cast<uint64_t>(blocks - 1) | 1)},
          {"SLICES", slices},
          {"COMBINE", combiner(sum)},
          {"FMA", fma_name(sum)},
          {"NOTHING", literal(sum.out.type, is_max(sum) ? -infinity : -0.0)}};
}

std::string chain_start(const Node& sum, const std::string& continued) {
  const double zero = sum.has(joins_split_k) ? -0.0 : 0.0;
  if (!sum.has(NNRUN_CONTINUE)) return literal(sum.out.type, is_max(sum) ? -infinity : zero);
  return sum.in[2].buffer == NNRUN_CONSTANT ? literal(sum.out.type, sum.in[2].constant) : continued;
}

std::string chain_step(const Node& sum, const SliceSum& slice) {
  return sum.opcode == NNRUN_MATMUL
             ? fmt::format("{}({}, {}, {})", fma_name(sum), slice.a, slice.b, slice.result)
             : fmt::format("{}({}, {})", combiner(sum), slice.result, slice.a);
}

std::string sum_slice(const Node& sum, const SliceSum& slice) {
  Fillings fillings = describe_sum(sum, slice.slices);
  const int64_t blocks = blocks_in_slice(sum, slice.slices);
  fillings.insert({{"SUM", slice.result},
                   {"FIRST", slice.slices == 1 ? "0" : "slice * " + fillings.at("BLOCKS").text},
                   {"START", chain_start(sum, slice.c)},
                   {"STEP", chain_step(sum, slice)},
                   {"BLOCK_UNROLL", blocks * sum.block <= slice.unroll ? blocks : 1},
                   {"RUN", slice.run},
                   {"READ_RUN", slice.read_run}});
  const auto terms = [&](int64_t count) {
    if (count == 0) return std::string();
    // In equal parts, each of which waits for memory once.
    const int64_t parts = sdk::divide_up(count, slice.unroll);
    Fillings own = fillings;
    own.insert({{"COUNT", count}, {"UNROLL", sdk::divide_up(count / slice.run, parts)}});
    return fill("sum_terms.cl", own);
  };
  if (sum.blocks() == 1) {
    fillings.emplace("CHAIN", terms(sum.k));
    return fill("sum_chain.cl", fillings);
  }
  const int64_t last = sum.k % sum.block, common = last / 4 * 4;
  fillings.insert({{"COMMON", common},
                   {"TERMS_OF_ALL", terms(common)},
                   {"REST_OF_WHOLE", terms(sum.block - common)},
                   {"REST_OF_LAST", terms(last - common)}});
  return fill("sum_blocks.cl", fillings);
}

std::string sum_at_point(const Node& node, int64_t unroll) {
  if (!node.is_sum()) return "";
  return type_name(node.out.type) + " sum;\n" +
         sum_slice(node, {"sum", element(node.in[0]), element(node.in[1]), element(node.in[2]), 1,
                          unroll});
}

}  // namespace nnrun::gpu
