#include "run/devices/work.hpp"

#include <algorithm>

#include "run/check/probes.hpp"

namespace nnrun::bench {

Work work_of_a_step(std::span<const NamedProgram> programs, double members) {
  Work work;
  for (const Program& program : programs) {
    const std::vector<nnrun_instruction>& all = program.instructions();
    const auto is_ranged = [](const nnrun_instruction& it) {
      return (it.flags & NNRUN_RANGED) != 0;
    };
    const auto ranged = std::ranges::find_if(all, is_ranged);
    const auto steps = static_cast<double>(ranged == all.end() ? 1 : ranged->count);
    for_each_instruction(all, [&](size_t index, const OpenLoops& loops) {
      const nnrun_instruction& it = all[index];
      if (it.opcode == NNRUN_LOOP) return;
      double runs = 1 / steps, in_turn = 1 / steps;
      for (const size_t loop : loops) {
        if (loop == loops.back() && (it.flags & NNRUN_ACROSS) != 0) break;
        runs *= static_cast<double>(all[loop].count);
        if ((all[loop].flags & NNRUN_INDEPENDENT) == 0)
          in_turn *= static_cast<double>(all[loop].count);
      }
      const double terms =
          members * runs * static_cast<double>(it.m * it.n) * checking::terms_of_an_element(it);
      const bool multiplies =
          it.opcode == NNRUN_MATMUL || it.opcode == NNRUN_CHOLESKY || it.opcode == NNRUN_SOLVE;
      (multiplies ? work.flops : work.elements) += multiplies ? 2 * terms : terms;
      work.stages += in_turn;
      ++work.instructions;
    });
  }
  return work;
}

}  // namespace nnrun::bench
