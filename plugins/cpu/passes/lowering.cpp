#include "cpu/passes/lowering.hpp"

#include <array>
#include <cstdio>
#include <cstdlib>

#include "cpu/jit/compiler.hpp"
#include "cpu/passes/passes.hpp"
#include "sdk/listing.hpp"

namespace nnrun::cpu {
namespace {

struct Pass {
  const char* name;
  void (*run)(Lowering&);
};

constexpr auto pipeline = std::to_array<Pass>({
    {"parse", [](Lowering&) {}},
    {"row-groups", choose_row_groups},
    {"split-k", split_long_sums},
    {"block-triangles", block_triangles},
    {"fuse", fuse},
    {"layouts", choose_layouts},
    {"strip-mine", strip_mine_loops},
    {"hoist-sums", hoist_sums},
});

std::string listing(const Lowering& it) {
  if (it.plan.stages.empty()) return sdk::listing(it.tree);
  std::string text = sdk::listing(it.plan);
  sdk::for_each_wave(it.plan.stages, [&](const sdk::Stage& wave) {
    for (const sdk::Group& group : wave.groups) {
      if (it.is_row_major(group))
        text +=
            "row-major: the group from instruction " + std::to_string(group.nodes[0].index) + "\n";
    }
  });
  return text;
}

}  // namespace

bool is_printed(std::string_view pass) {
  const char* const wanted = std::getenv("NNRUN_PRINT_PLAN");
  return wanted != nullptr && (wanted == pass || wanted == std::string_view("all"));
}

Lowering lower(const nnrun_program& program, const Target& target, int threads) {
  Lowering lowering{target, threads, jit::Compiler::is_available(target)};
  parse_with_members(program, lowering);
  for (const Pass& pass : pipeline) {
    pass.run(lowering);
    if (is_printed(pass.name))
      std::fprintf(stderr, "---- after %s\n%s", pass.name, listing(lowering).c_str());
  }
  lowering.belongs_to_member.resize(lowering.plan.buffers.size());
  return lowering;
}

}  // namespace nnrun::cpu
