#pragma once

#include <string>

#include "config/value.hpp"

namespace nnrun::form {

/// `rows`, `from` and `to` of a source's table.
struct Selection {
  static RowSelection read(const JobValue& source);
  /// Each member follows a comma.
  static std::string write(const RowSelection& selection);
};

/// A period, or a table with one as `every` and an aggregate for some columns.
struct Resample {
  static Resampling read(const JobValue& value);
  static std::string write(const Resampling& resampling);
};

}  // namespace nnrun::form
