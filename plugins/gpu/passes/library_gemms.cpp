#include "gpu/passes/library_gemms.hpp"

#include <algorithm>

#include "gpu/layout.hpp"
#include "gpu/passes/passes.hpp"
#include "gpu/passes/plan_edits.hpp"
#include "gpu/schedule/cost_model.hpp"

namespace nnrun::gpu {
namespace {

std::optional<BlasMatrix> as_matrix(const Operand& operand, int down, int across,
                                    const sdk::Extents& extents) {
  bool is_aligned = operand.offset % 4 == 0;
  for (int axis = NNRUN_AXIS_LOOP; axis < NNRUN_AXIS_COUNT; ++axis) {
    is_aligned &= extents[axis] > 1 || operand.stride[axis] % 4 == 0;
  }
  const bool transposed = operand.stride[down] != 1;
  if (transposed) std::swap(down, across);
  if (!is_aligned || operand.stride[down] != 1 || operand.stride[across] < extents[down])
    return std::nullopt;
  BlasMatrix matrix{operand, extents[down], extents[across], operand.stride[across], transposed};
  matrix.first.stride[down] = matrix.first.stride[across] = 0;
  return matrix;
}

}  // namespace

std::optional<LibraryGemm> as_library_gemm(const sdk::Group& group, const Target& target) {
  const Node& sum = group.nodes.front();
  std::vector<int> axes = moving_axes(group.extents);
  if (!target.has_library || group.kind != sdk::Group::Kind::elements || group.nodes.size() != 1 ||
      sum.opcode != NNRUN_MATMUL || sum.out.type != NNRUN_F32 || sum.has(NNRUN_CONTINUE) ||
      !sum.folds.empty() || axes.size() != 2 ||
      !cost::suits_library(static_cast<double>(sdk::volume(group.extents)) *
                           static_cast<double>(sum.k))) {
    return std::nullopt;
  }
  if (sum.out.stride[axes[0]] != 1) std::swap(axes[0], axes[1]);
  const int left_input = sum.in[0].stride[axes[0]] != 0 ? 0 : 1;
  const Operand &left = sum.in[left_input], &right = sum.in[1 - left_input];
  if (left.stride[axes[1]] != 0 || right.stride[axes[0]] != 0) return std::nullopt;
  sdk::Extents extents = group.extents;
  extents[NNRUN_AXIS_K] = sum.k;
  const auto a = as_matrix(left, axes[0], NNRUN_AXIS_K, extents);
  const auto b = as_matrix(right, NNRUN_AXIS_K, axes[1], extents);
  const auto c = as_matrix(sum.out, axes[0], axes[1], extents);
  if (!a || !b || !c || c->transposed) return std::nullopt;
  return LibraryGemm{*a, *b, *c};
}

void separate_library_gemms(Lowering& lowering) {
  sdk::Plan& plan = *lowering.plan;
  edit_groups(plan, [&](sdk::Group& group, std::vector<sdk::Group>& front) {
    const sdk::Group alone{group.kind, group.extents, {group.nodes.front()}};
    if (!as_library_gemm(alone, lowering.target)) return;
    plan.is_private[alone.nodes.front().out.buffer] = false;
    if (group.nodes.size() == 1) return;
    front.push_back(alone);
    group.nodes.erase(group.nodes.begin());
  });
}

}  // namespace nnrun::gpu
