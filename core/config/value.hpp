#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/facts.hpp"
#include "config/job.hpp"

namespace nnrun {

/// A value of a job file or an option, with the place where it was written.
struct JobValue {
  enum class Kind { text, integer, real, boolean, date, list, table };

  Kind kind = Kind::table;
  std::string text;  ///< Text itself; of any other kind, how TOML writes it
  std::int64_t integer = 0;
  double real = 0;  ///< Integers too
  /// A list's or a table's members, or the pieces of an option's bare "a,b,c".
  std::vector<JobValue> items;

  std::string name;  ///< Within its table
  std::string key;   ///< From the top: "data.scale.inputs"
  std::string where;
  std::filesystem::path folder;  ///< Where its paths start
  Comment comment;
  std::shared_ptr<const MemoryTable> memory;  ///< A source that is no file

  [[noreturn]] void refuse(std::string_view cause) const;
  /// "expected <what>, found <this value>"
  [[noreturn]] void expected(std::string_view what) const;

  const JobValue* find(std::string_view member) const;
  /// Refuses a table that has any other member.
  void allow_only(const std::vector<std::string>& members) const;
  /// Where a list is wanted, a single value is a list of one.
  std::vector<JobValue> as_list() const;
};

JobValue read_job_file(const std::filesystem::path& file);
JobValue read_job_text(std::string bytes, const std::filesystem::path& file);
/// `text` as TOML where it is TOML, else as bare text.
JobValue read_option_value(const std::string& text, const std::string& key,
                           const std::string& where);

}  // namespace nnrun
