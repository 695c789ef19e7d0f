#include "run/check/probes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

namespace nnrun::checking {
namespace {

using Instructions = std::vector<nnrun_instruction>;

/// Each step of the ranged loop overwrites the last, so that loop is no axis.
std::vector<ProbeAxis> axes_of(const Instructions& all, size_t index, OpenLoops loops) {
  if (has_flag(all[index], NNRUN_ACROSS)) loops.pop_back();
  std::vector<ProbeAxis> axes;
  for (size_t depth = 0; depth < loops.size(); ++depth) {
    const nnrun_instruction& loop = all[loops[depth]];
    if (has_flag(loop, NNRUN_RANGED)) continue;
    axes.push_back({NNRUN_AXIS_LOOP + static_cast<int>(depth), loop.count,
                    fmt::format("i{} ({})", depth, loop.label),
                    has_flag(loop, NNRUN_INDEPENDENT) ? SIZE_MAX : loops[depth]});
  }
  std::ranges::stable_sort(axes, {}, &ProbeAxis::carrying_loop);
  axes.push_back({NNRUN_AXIS_M, all[index].m, "m"});
  axes.push_back({NNRUN_AXIS_N, all[index].n, "n"});
  return axes;
}

/// For each instruction, the first of its group.
std::vector<size_t> group_starts(const Instructions& all, Grain grain) {
  std::vector<size_t> starts;
  OpenLoops previous_loops;
  for_each_instruction(all, [&](size_t index, const OpenLoops& loops) {
    const bool joins =
        index > 0 && grain != Grain::instruction && loops == previous_loops &&
        all[index].opcode != NNRUN_LOOP &&
        (grain == Grain::loop || std::string_view(all[index].label) == all[index - 1].label);
    starts.push_back(joins ? starts.back() : index);
    previous_loops = loops;
  });
  return starts;
}

/// The first and the last instruction that read a buffer.
struct Readers {
  size_t first = SIZE_MAX, last = 0;
};

std::vector<Readers> readers_by_buffer(const Program& program) {
  std::vector<Readers> readers(program.buffers().size());
  for (size_t index = 0; const nnrun_instruction& it : program.instructions()) {
    for (const nnrun_operand& in : it.in) {
      if (in.buffer >= 0) readers[in.buffer] = {std::min(readers[in.buffer].first, index), index};
    }
    ++index;
  }
  return readers;
}

nnrun_instruction copy_for(const nnrun_instruction& watched, const Operand& out) {
  return {.opcode = NNRUN_MAP,
          .function = NNRUN_COPY,
          .m = watched.m,
          .n = watched.n,
          .k = 1,
          .block = 1,
          .out = out,
          .in = {watched.out, Operand(), Operand()},
          .label = "probe"};
}

}  // namespace

int64_t Probe::count() const {
  int64_t product = 1;
  for (const ProbeAxis& axis : axes) product *= axis.count;
  return product;
}

Operand Probe::layout(Operand first) const {
  int64_t stride = 1;
  for (const ProbeAxis& axis : std::views::reverse(axes)) {
    if (axis.count > 1) first.stride[axis.axis] = stride;
    stride *= axis.count;
  }
  return first;
}

std::vector<int64_t> Probe::point(int64_t element) const {
  std::vector<int64_t> indices(axes.size());
  for (size_t place = axes.size(); place-- > 0; element /= axes[place].count) {
    indices[place] = element % axes[place].count;
  }
  return indices;
}

std::vector<int64_t> Probe::moment(int64_t element) const {
  const std::vector<int64_t> indices = point(element);
  std::vector<int64_t> key;
  for (size_t place = 0; axes[place].carrying_loop != SIZE_MAX; ++place) {
    key.insert(key.end(), {static_cast<int64_t>(axes[place].carrying_loop), indices[place]});
  }
  key.push_back(static_cast<int64_t>(instruction));
  return key;
}

std::vector<Probe> probes_of(const Program& program, Grain grain) {
  const Instructions& all = program.instructions();
  const std::vector<size_t> starts = group_starts(all, grain);
  const std::vector<Readers> readers = readers_by_buffer(program);
  const auto leaves_group = [&](size_t index) {
    const int32_t buffer = all[index].out.buffer;
    const auto [first, last] = readers[buffer];
    // A reader that stands earlier takes the value in the next iteration.
    return program.buffers()[buffer].storage == NNRUN_BOUND || first <= index ||
           starts[last] > starts[index];
  };
  std::vector<Probe> probes;
  for_each_instruction(all, [&](size_t index, const OpenLoops& loops) {
    if (all[index].opcode == NNRUN_LOOP || !leaves_group(index)) return;
    Probe probe{index, starts[index], axes_of(all, index, loops)};
    if (probe.count() > 0) probes.push_back(std::move(probe));
  });
  return probes;
}

void insert_probes(NamedProgram& program, std::span<const Probe> probes) {
  const Instructions old = program.instructions();
  std::map<size_t, nnrun_instruction> copies;
  for (size_t index = 0; const Probe& probe : probes) {
    const nnrun_instruction& watched = old[probe.instruction];
    const Operand out =
        program.named(probe_name(index++), static_cast<Type>(watched.out.type), probe.count());
    copies[probe.instruction] = copy_for(watched, probe.layout(out));
  }

  Instructions& written = program.instructions();
  written.clear();
  // Returns the copies of sums across the loop, which may only be read once it has ended.
  const auto rewrite = [&](const auto& self, size_t first, size_t end) -> Instructions {
    Instructions after_loop;
    for (size_t index = first; index < end; index += 1 + old[index].body) {
      written.push_back(old[index]);
      if (old[index].opcode == NNRUN_LOOP) {
        const size_t start = written.size();
        const Instructions late = self(self, index + 1, index + 1 + old[index].body);
        written[start - 1].body = static_cast<uint32_t>(written.size() - start);
        written.insert(written.end(), late.begin(), late.end());
      } else if (copies.contains(index)) {
        (has_flag(old[index], NNRUN_ACROSS) ? after_loop : written).push_back(copies[index]);
      }
    }
    return after_loop;
  };
  rewrite(rewrite, 0, old.size());
}

int64_t elements_in_a_step(const Program& program, size_t instruction, const OpenLoops& loops) {
  return Probe{instruction, instruction, axes_of(program.instructions(), instruction, loops)}
      .count();
}

double terms_of_an_element(const nnrun_instruction& it) {
  if (it.opcode == NNRUN_CHOLESKY) return static_cast<double>(it.m) / 6;
  const double share = it.opcode == NNRUN_SOLVE || (it.flags & NNRUN_LOWER) != 0 ? 0.5 : 1;
  return share * static_cast<double>(is_sum(it) || it.opcode == NNRUN_SOLVE ? it.k : 1);
}

}  // namespace nnrun::checking
