#pragma once

#include <fmt/format.h>

#include <stdexcept>

#include "conformance/suite.hpp"

// What the checks of the ABI's calls share.
namespace nnrun::conformance {

/// Ends a check; its message is the failure's cause.
class Violation : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void expect(bool holds, const std::string& complaint) {
  if (!holds) throw Violation(complaint);
}

/// `call(&error)` must give that status, and a message.
void expect_refusal(const std::string& what, nnrun_status wanted,
                    const std::function<nnrun_status(nnrun_error*)>& call);

/// Passed, unless `check` throws a Violation.
Result outcome_of(const std::function<void()>& check);

/// Fails, as a fault of the whole device, if that or its plugin lacks what the ABI requires.
Result check_features(const Bench& bench);

/// Adds the case "abi/<name>", which passes unless `check` throws.
void add_abi_check(Suite& suite, const std::string& name, void (*check)(const Bench&));

/// A struct as a later version might define it.
template <typename Known>
struct Grown {
  Known known;
  std::array<uint64_t, 3> later{};
};

/// For an output that a failed call must leave alone.
template <typename Handle>
Handle* untouched() {
  static char marker;
  return reinterpret_cast<Handle*>(&marker);
}

}  // namespace nnrun::conformance
