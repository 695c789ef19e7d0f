#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "data/reader.hpp"
#include "data/roles.hpp"

namespace nnrun {

/// Finds the job's columns in one file. An exact name wins over one that is equal when folded.
class ColumnFinder {
 public:
  /// No column predictions to two of the `wanted` names: an exact one keeps it, and else it is an
  /// error.
  ColumnFinder(const RowReader& reader, const Renames& renames,
               std::span<const std::string> wanted = {});

  std::optional<std::size_t> find(const std::string& name) const;
  /// For a name such as "t.hour" that no column has: that part of the column "t".
  std::optional<NamedColumn> find_calendar(const std::string& name, DateOrder date_order) const;
  /// Why `find` failed, with the nearest name.
  std::string explain_absence(const std::string& name) const;
  /// The job's name for a column; empty where a rename has given that name to another.
  std::string name_of(std::size_t column) const;
  /// A rename that applies to none of the `used` names is a mistake that would go unnoticed.
  void check_renames(const std::vector<std::string>& used) const;

 private:
  using Index = std::unordered_multimap<std::string, std::size_t>;

  const std::string& in_file(const std::string& name) const;

  const RowReader& reader_;
  const Renames& renames_;
  Index exact_, folded_;
};

}  // namespace nnrun
