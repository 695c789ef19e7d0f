#include <fmt/format.h>

#include <algorithm>

#include "gpu/codegen/members/step.hpp"
#include "gpu/layout.hpp"
#include "gpu/passes/library_gemms.hpp"
#include "gpu/passes/passes.hpp"
#include "gpu/schedule/tiling.hpp"

namespace nnrun::gpu {
namespace {

std::string summary_of(const sdk::Group& group) {
  const Node& first = group.nodes.front();
  std::string name = first.name;
  std::ranges::replace_if(name, [](char c) { return c < ' ' || c > '~' || c == '\\'; }, ' ');
  return fmt::format("instruction {} on ({})", first.index, name);
}

class LaunchScheduler {
 public:
  explicit LaunchScheduler(Lowering& lowering)
      : lowering_(lowering),
        plan_(*lowering.plan),
        target_(lowering.target),
        launches_(lowering.launches) {}

  std::vector<Step> schedule(const std::vector<sdk::Stage>& stages, const std::vector<int>& loops) {
    std::vector<Step> steps;
    for (const sdk::Stage& stage : stages) {
      if (stage.is_loop()) {
        std::vector<int> inner = loops;
        inner.push_back(stage.axis - NNRUN_AXIS_LOOP);
        const bool is_by_member =
            lowering_.members &&
            &stage == &*std::ranges::find_if(plan_.stages, &sdk::Stage::is_loop);
        steps.push_back(
            {-1, is_by_member ? schedule_members(stage, inner) : schedule(stage.body, inner),
             inner.back(), stage.count, stage.ranged});
        continue;
      }
      const size_t first = launches_.size();
      const Target sized = sized_for(stage, target_);
      for (const sdk::Group& group : stage.groups) {
        add_to_wave(write_fragment(group, cost::share_of(group, stage, sized)), group, first,
                    loops);
      }
      for (size_t kernel = first; kernel < launches_.size(); ++kernel) {
        const Step launch{.kernel = static_cast<int>(kernel)};
        const int64_t passes = launches_[kernel].fragments.front().passes;
        steps.push_back(passes == 0 ? launch : Step{-1, {launch}, pass_depth, passes});
      }
    }
    return steps;
  }

 private:
  std::vector<Step> schedule_members(const sdk::Stage& loop, const std::vector<int>& loops) {
    const Fragment fragment = write_member_step(loop, plan_, target_);
    launches_.push_back({{fragment}, fragment.buffers(), loops, true});
    return {{.kernel = static_cast<int>(launches_.size()) - 1}};
  }

  Fragment write_fragment(const sdk::Group& group, const Target& share) const {
    if (const std::optional<LibraryGemm> gemm = as_library_gemm(group, target_)) {
      return {.description = "library GEMM", .gemm = gemm};
    }
    if (const sdk::Node& first = group.nodes.front(); first.has(is_in_row_tile)) {
      return write_row_tile(group, lowering_.row_tilings.at(first.index), target_);
    }
    switch (group.kind) {
      case sdk::Group::Kind::rows:
        return (group.nodes.front().has(is_scan) ? write_scan : write_rows)(group, plan_, target_);
      case sdk::Group::Kind::matrix: return write_matrix(group, target_);
      default: return write_elements(group, plan_, share);
    }
  }

  void add_to_wave(Fragment fragment, const sdk::Group& group, size_t first,
                   std::vector<int> loops) {
    if (fragment.passes > 0) loops.push_back(pass_depth);
    lowering_.module.uses_tensor_cores |= fragment.uses_tensor_cores;
    fragment.description = fmt::format("{}: {}", summary_of(group), fragment.description);
    const bool stands_alone = group.kind != sdk::Group::Kind::elements || fragment.gemm ||
                              (fragment.shared_bytes > 0 && !target_.takes_branched_barriers);
    const std::set<int> own = fragment.buffers();
    const auto has_room = [&](const Launch& launch) {
      std::set<int> buffers = launch.buffers;
      buffers.insert(own.begin(), own.end());
      return !stands_alone && !launch.is_closed &&
             std::ssize(buffers) + NNRUN_MAX_DEPTH <= target_.most_arguments;
    };
    auto launch =
        std::find_if(launches_.begin() + static_cast<int64_t>(first), launches_.end(), has_room);
    if (launch == launches_.end())
      launch = launches_.insert(launch, {.loops = loops, .is_closed = stands_alone});
    launch->buffers.insert(own.begin(), own.end());
    // The longest work-groups start first, and the short ones fill the gaps.
    const auto place = std::ranges::upper_bound(launch->fragments, fragment.duration,
                                                std::greater(), &Fragment::duration);
    launch->fragments.insert(place, std::move(fragment));
  }

  Lowering& lowering_;
  const sdk::Plan& plan_;
  const Target& target_;
  std::vector<Launch>& launches_;
};

std::string list_steps(const std::vector<Step>& steps, const std::vector<Launch>& launches,
                       const std::string& indent) {
  std::string text;
  for (const Step& step : steps) {
    if (step.kernel < 0) {
      text += fmt::format("{}loop i{}<{}\n{}", indent, step.depth, step.count,
                          list_steps(step.body, launches, indent + "  "));
      continue;
    }
    text += fmt::format("{}kernel {}\n", indent, step.kernel);
    for (const Fragment& it : launches[step.kernel].fragments) {
      text += fmt::format("{}  {} x {} threads: {}\n", indent, it.work_groups, it.threads,
                          it.description);
    }
  }
  return text;
}

}  // namespace

void schedule_launches(Lowering& lowering) {
  lowering.module.steps = LaunchScheduler(lowering).schedule(lowering.plan->stages, {});
}

std::string list_launches(const Lowering& lowering) {
  return list_steps(lowering.module.steps, lowering.launches, "");
}

}  // namespace nnrun::gpu
