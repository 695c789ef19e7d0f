#pragma once

#include <gtest/gtest.h>

#include "conformance/draft.hpp"

namespace nnrun::conformance {

inline const Plugin& cpu() {
  static const Plugin plugin = Plugin::load(CPU_FILE);
  return plugin;
}

inline void expect_reference_bits(const Trial& trial) {
  const Outcome expected = execute(Device(Plugin::load(REFERENCE_FILE), 0), trial);
  for (const uint32_t threads : {1, 2, 3, 16}) {
    const auto difference =
        first_difference(trial, expected, execute(Device(cpu(), 0, threads), trial));
    ASSERT_FALSE(difference) << "buffer " << difference->buffer << ", element " << difference->index
                             << ", " << threads << " threads\n"
                             << trial.text();
  }
}

/// What the plugin prints of a trial after a pass, on one thread.
inline std::string printed(const char* pass, const Trial& trial) {
  setenv("NNRUN_PRINT_PLAN", pass, 1);
  testing::internal::CaptureStderr();
  execute(Device(cpu(), 0, 1), trial);
  unsetenv("NNRUN_PRINT_PLAN");
  return testing::internal::GetCapturedStderr();
}

inline bool generates_kernels() {
  Draft draft("one map", Type::f32);
  draft.program().map(NNRUN_ABS, {}, draft.output({}), {draft.input({})});
  return !printed("kernels", draft.trial).empty();
}

inline Operand along(const Operand& vector, Axis axis) {
  return vector.along(Axis::n, 0).along(axis);
}

}  // namespace nnrun::conformance
