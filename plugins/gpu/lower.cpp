#include "gpu/lower.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>

#include "gpu/passes/passes.hpp"
#include "sdk/listing.hpp"

namespace nnrun::gpu {
namespace {

std::string list_program(const Lowering& it) {
  return it.plan ? sdk::listing(*it.plan) : sdk::listing(it.tree);
}

std::string list_with_members(const Lowering& it) {
  return (it.members ? sdk::listing(*it.members) : "") + list_program(it);
}

struct Pass {
  std::string_view name;
  void (*run)(Lowering&);
  std::string (*print)(const Lowering&) = list_with_members;
};

constexpr auto pipeline = std::to_array<Pass>({
    {"parse", [](Lowering& it) { it.tree = sdk::parse(*it.program); }},
    {"distribute-loops", distribute_loops},
    {"fuse-members", fuse_members},
    {"pad-lines", pad_lines},
    {"tile-rows", tile_rows},
    {"join-products", join_products},
    {"trim-fills", trim_fills},
    {"match-shapes", match_shapes},
    {"fuse", fuse},
    {"add-scratch", add_scratch},
    {"library-gemms", separate_library_gemms},
    {"split-k", split_long_sums},
    {"join-members", join_members, list_program},
    {"launches", schedule_launches, list_launches},
    {"merge-twins", merge_twins, list_launches},
    {"memory", place_buffers, list_memory},
    {"emit", emit_kernels, list_kernels},
});

}  // namespace

Module lower(const nnrun_program& program, const Target& target, const PassObserver& observer) {
  Lowering lowering{&program, target};
  lowering.target.has_library &= (program.flags & NNRUN_FAST_MATH) != 0;
  for (const Pass& pass : pipeline) {
    pass.run(lowering);
    observer(pass.name, [&] { return pass.print(lowering); });
  }
  return std::move(lowering.module);
}

Module lower(const nnrun_program& program, const Target& target) {
  const char* variable = std::getenv("NNRUN_PRINT_PLAN");
  const std::string_view wanted = variable == nullptr ? "" : variable;
  return lower(program, target, [&](std::string_view pass, const auto& print) {
    if (wanted != pass && wanted != "all") return;
    std::fputs(fmt::format("---- after {}\n{}", pass, print()).c_str(), stderr);
  });
}

}  // namespace nnrun::gpu
