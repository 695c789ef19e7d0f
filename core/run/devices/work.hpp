#pragma once

#include <span>

#include "ir/named_program.hpp"

namespace nnrun::bench {

/// What programs ask of a device, as counted from their instructions.
struct Work {
  double flops = 0;         ///< Two for each term of a product, factorization or solve
  double elements = 0;      ///< The results and terms of all other instructions
  double stages = 0;        ///< Instructions that run one after another, however wide the device
  double instructions = 0;  ///< In the programs' text
};

/// One iteration of a ranged loop; of a program without one, a whole run.
Work work_of_a_step(std::span<const NamedProgram> programs, double members);

}  // namespace nnrun::bench
