#include "gpu/codegen/sums.hpp"

#include <bit>
#include <limits>

namespace nnrun::gpu {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

bool is_max(const Node& sum) { return sum.opcode == NNRUN_REDUCE && sum.function == NNRUN_MAX; }

Expr combined(const Node& sum, const Expr& a, const Expr& b) {
  if (is_max(sum)) return greatest(a, b);
  return sum.out.type == NNRUN_I32 ? as_int(as_unsigned(a) + as_unsigned(b)) : a + b;
}

/// Takes a chain through `count` terms, in equal parts, each of which waits for memory once.
void add_terms(Code& code, const Node& sum, const Terms& terms, const Expr& first_term,
               int64_t count, int64_t unroll, const Expr& result) {
  if (count == 0) return;
  const Expr first = code.let("first", as_index(first_term));
  const int64_t together = sdk::divide_up(count / terms.run(), sdk::divide_up(count, unroll));
  code.loop("term", {.end = count, .step = terms.run(), .unroll = together},
            [&](const Expr& term) { add_run(code, sum, terms, first + term, result); });
}

}  // namespace

int64_t blocks_in_slice(const Node& sum, int slices) {
  const auto blocks = static_cast<uint64_t>(sdk::divide_up(sum.blocks(), slices));
  return static_cast<int64_t>(slices == 1 ? blocks : std::bit_ceil(blocks));
}

int64_t pending_levels(int64_t blocks) {
  return static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(blocks - 1) | 1));
}

Expr nothing_of(const Node& sum) {
  return literal(scalar_of(sum.out), is_max(sum) ? -infinity : -0.0);
}

Expr chain_start(const Node& sum, const Expr& continued) {
  if (sum.has(NNRUN_CONTINUE))
    return sum.in[2].buffer == NNRUN_CONSTANT ? constant_of(sum.in[2]) : continued;
  return is_max(sum) || sum.has(joins_split_k) ? nothing_of(sum) : literal(scalar_of(sum.out), 0);
}

void add_run(Code& code, const Node& sum, const Terms& terms, const Expr& first_term,
             const Expr& result, const Expr& counts) {
  const Expr first = code.let("run_start", first_term);
  std::array inputs{terms.a, terms.b};
  if (terms.run() > 1) code.bind(var::k, first);
  for (const int input : {0, 1}) {
    if (!terms.in_quads.at(input)) continue;
    const Expr run = code.array("run", inputs.at(input).scalar(), 4);
    code.run(Op::load_run, {run, address_of(inputs.at(input)), 4});
    inputs.at(input) = run;
  }
  code.unrolled("lane", terms.run(), [&](const Expr& lane) {
    const auto input = [&](int it) {
      return terms.in_quads.at(it) ? inputs[it][lane] : inputs[it];
    };
    code.bind(var::k, first + lane);
    const Expr next = sum.opcode == NNRUN_MATMUL ? fma(input(0), input(1), result)
                                                 : combined(sum, result, input(0));
    code.set(result,
             counts.constant() == 1 ? next : select(counts, code.let("next", next), result));
  });
}

Expr sum_slice(Code& code, const Node& sum, const Terms& terms, int64_t unroll, int slices,
               const Expr& slice) {
  const Expr result = code.variable("sum", scalar_of(sum.out));
  const auto add = [&](const Expr& first, int64_t count) {
    add_terms(code, sum, terms, first, count, unroll, result);
  };
  if (sum.blocks() == 1) {
    code.set(result, chain_start(sum, terms.c));
    add(0, sum.k);
    return result;
  }
  const int64_t blocks = blocks_in_slice(sum, slices), size = sum.block;
  const int64_t last = sum.k % size, common = last / 4 * 4;
  const Expr pending = code.array("pending", result.scalar(), pending_levels(blocks));
  const Range all{.end = blocks, .unroll = blocks * size <= unroll ? blocks : 1};
  code.loop("block", all, [&](const Expr& block) {
    const Expr wanted = code.let("wanted", as_index(slice * blocks + block) * size);
    const Expr exists = wanted < sum.k;
    code.set(result, select(exists, chain_start(sum, terms.c), nothing_of(sum)));
    // Threads side by side take the terms that a short last block has too at one time.
    code.when(common > 0 && exists,
              [&] { add(guarded(wanted, (sum.k - 1) / size * size), common); });
    code.when(
        wanted + size <= sum.k,
        [&] { add(guarded(wanted, (sum.k / size - 1) * size) + common, size - common); },
        [&] {
          code.when(last > common && exists, [&] { add(sum.k - last + common, last - common); });
        });
    carry_block(
        code, block, blocks, 0, unroll_at_will,
        [&](const Expr& level) { code.set(result, combined(sum, pending[level], result)); },
        [&](const Expr& level) { code.set(pending[level], result); });
  });
  return result;
}

void carry_block(Code& code, const Expr& block, int64_t blocks, const Expr& first_level,
                 int64_t unroll, const Code::Turn& take_up, const Code::Turn& put_aside) {
  if (blocks == 1) return;
  const Expr level = code.variable("level", first_level);
  const Expr carry = code.variable("carry", block);
  code.loop_while((carry & 1) || (carry && block == blocks - 1), unroll,
                  [&] { code.when(carry & 1, [&] { take_up(level); }); },
                  [&] {
                    code.set(carry, carry >> 1);
                    code.set(level, level + 1);
                  });
  code.when(block < blocks - 1, [&] { put_aside(level); });
}

Expr join_slices(Code& code, const Node& sum, int slices, const Expr& results, const Expr& first,
                 int64_t apart) {
  const Expr parts = code.array("parts", results.scalar(), slices);
  code.unrolled("part", slices,
                [&](const Expr& part) { code.set(parts[part], results[first + part * apart]); });
  for (int left = slices / 2; left > 0; left /= 2) {
    code.unrolled("part", left, [&](const Expr& part) {
      code.set(parts[part], combined(sum, parts[2 * part], parts[2 * part + 1]));
    });
  }
  return parts[0];
}

}  // namespace nnrun::gpu
