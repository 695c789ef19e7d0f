#pragma once

#include <string>
#include <vector>

#include "run/devices/step_timer.hpp"

namespace nnrun::bench {

struct Part {
  std::string name;
  double seconds = 0;
};

/// Where a step's time goes. With batches, what each part adds to the program that ends before it;
/// none where the device's fusion makes a shorter program slower. Else the time of each program.
std::vector<Part> time_step_parts(StepTimer& timer);

}  // namespace nnrun::bench
