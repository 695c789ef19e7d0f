#pragma once

#include <stop_token>

#include "run/devices/survey.hpp"
#include "runtime/parallel/processes.hpp"
#include "train/observer.hpp"

namespace nnrun {

/// What a program lends to a run. With only an observer, the run prints nothing and leaves
/// signals alone, and the only process that it starts is the reader of a .mat source.
struct Frontend {
  Observer& observer;
  std::stop_token stop;
  const Processes& processes = alone;
  /// How `auto` asks plugins for their devices.
  checking::Survey survey = checking::survey_in_process;
};

}  // namespace nnrun
