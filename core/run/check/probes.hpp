#pragma once

#include <span>
#include <string>
#include <vector>

#include "ir/named_program.hpp"
#include "ir/nesting.hpp"

// Looking inside a program: a value is observed by copying it into a bound buffer.
namespace nnrun::checking {

/// How closely a program is watched. A copy may keep a backend from fusing, and so hide a fault;
/// the coarser grains copy only what leaves a run of instructions.
enum class Grain { instruction, label, loop };

/// One axis of a probe's buffer.
struct ProbeAxis {
  int axis;
  int64_t count;
  std::string name;
  size_t carrying_loop = SIZE_MAX;  ///< Its loop's instruction, if the iterations are in order
};

/// All that one instruction writes in one step.
struct Probe {
  size_t instruction;
  size_t group_start;  ///< From here on, nothing before the instruction is known to be right
  std::vector<ProbeAxis> axes;  ///< Slowest first. Loops in order lead, so earlier elements do too

  int64_t count() const;
  /// `first`, with the strides of the probe's buffer.
  Operand layout(Operand first) const;
  /// The index along each axis.
  std::vector<int64_t> point(int64_t element) const;
  /// A key that sorts the elements of all probes in the order of their computation.
  std::vector<int64_t> moment(int64_t element) const;
};

/// In the order of the instructions.
std::vector<Probe> probes_of(const Program& program, Grain grain);

/// Adds the copies, each into the array with its `probe_name`.
void insert_probes(NamedProgram& program, std::span<const Probe> probes);
inline std::string probe_name(size_t index) { return "probe " + std::to_string(index); }

/// The elements that the instruction writes in one step, loops included.
int64_t elements_in_a_step(const Program& program, size_t instruction, const OpenLoops& loops);
/// On average over all m x n of them.
double terms_of_an_element(const nnrun_instruction& it);

}  // namespace nnrun::checking
