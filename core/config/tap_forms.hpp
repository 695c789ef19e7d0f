#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "config/job.hpp"
#include "config/value.hpp"

namespace nnrun::form {

/// Delays: whole numbers and inclusive ranges such as "-15:15", alone or in a list.
struct Taps {
  static constexpr std::int64_t longest = 100'000;

  std::int64_t lowest = -longest;
  bool may_be_empty = false;

  Delays read(const JobValue& value) const;
  static std::string write(const Delays& delays);
};

/// A table of source = delays.
struct Connections {
  static std::vector<Connection> read(const JobValue& value);
  static std::string write(const std::vector<Connection>& connections);
};

}  // namespace nnrun::form
