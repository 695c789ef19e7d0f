#include "cpu/schedule/cost_model.hpp"

#include <algorithm>

#include "cpu/passes/split_k.hpp"

namespace nnrun::cpu {
namespace {

double cycles_of_map(uint32_t function) {
  switch (function) {
    case NNRUN_SQRT:
    case NNRUN_DIVIDE: return 5;
    case NNRUN_EXP:
    case NNRUN_LOG:
    case NNRUN_LOG1P:
    case NNRUN_TANH:
    case NNRUN_SIGMOID:
    case NNRUN_ERFC: return 14;
    case NNRUN_RANDOM: return 30;
    case NNRUN_SHUFFLE: return 60;
    default: return 1;
  }
}

}  // namespace

double cycles_per_vector(const sdk::Node& node) {
  if (node.has(NNRUN_ACROSS)) return 0.5;
  if (node.opcode == NNRUN_MATMUL) return 1 + 0.5 * static_cast<double>(node.k);
  // Partial sums come from other cores.
  if (node.has(joins_subtrees)) return 12 * static_cast<double>(node.k);
  if (node.opcode == NNRUN_REDUCE) return 1 + 2 * static_cast<double>(node.k);
  if (node.opcode != NNRUN_MAP) return 3;
  return cycles_of_map(node.function);
}

int useful_threads(double cycles, int threads) {
  constexpr double least_share = 4000;
  return static_cast<int>(std::clamp<double>(cycles / least_share, 1, threads));
}

}  // namespace nnrun::cpu
