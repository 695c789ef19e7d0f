#pragma once

#include "conformance/suite.hpp"

namespace nnrun::conformance {

/// The failure of a trial, best a shrunk one: its likely cause in words, both values, the listing.
Result diagnose(const Trial& trial, const Outcome& expected, const Outcome& actual,
                const Difference& difference);

}  // namespace nnrun::conformance
