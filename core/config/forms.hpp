#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "config/job.hpp"
#include "config/value.hpp"

/// The forms that a key's value can take. Each reads and checks a JobValue, and writes TOML text
/// that reads back to the same setting.
namespace nnrun::form {

template <typename Items, typename Write>
std::string write_list(const Items& items, Write write) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ", ") + write(item);
  return "[" + text + "]";
}

struct Whole {
  std::int64_t low = 0;
  std::int64_t high = std::numeric_limits<std::int32_t>::max();

  std::int64_t read(const JobValue& value) const;
  static std::string write(auto number) { return std::to_string(number); }
};

struct Real {
  bool (*accepts)(double);
  const char* description;

  double read(const JobValue& value) const;
  static std::string write(double number);
};

inline constexpr Real positive{[](double x) { return x > 0; }, "a number above 0"};
inline constexpr Real not_negative{[](double x) { return x >= 0; }, "a number from 0 up"};
inline constexpr Real fraction{[](double x) { return x >= 0 && x < 1; },
                               "a number from 0 to below 1"};
inline constexpr Real factor{[](double x) { return x > 0 && x <= 1; },
                             "a number above 0 and at most 1"};

/// A name that a later stage looks up.
struct Name {
  static std::string read(const JobValue& value);
  static std::string write(const std::string& name) { return toml_string(name); }
};

/// The position of the value among `names`.
std::size_t read_choice(const JobValue& value, const std::vector<std::string>& names);

/// An enum, with a name for each of its values in order.
template <typename Enum>
struct Choice {
  std::vector<std::string> names;

  Enum read(const JobValue& value) const { return static_cast<Enum>(read_choice(value, names)); }
  std::string write(Enum chosen) const {
    return toml_string(names[static_cast<std::size_t>(chosen)]);
  }
};

template <typename Form>
struct List {
  Form item;

  auto read(const JobValue& value) const {
    std::vector<decltype(item.read(value))> items;
    for (const JobValue& member : value.as_list()) items.push_back(item.read(member));
    return items;
  }
  std::string write(const auto& items) const {
    return write_list(items, [&](const auto& member) { return item.write(member); });
  }
};

/// One of the `allowed` characters, or "auto" for none.
struct Character {
  std::string allowed;

  char read(const JobValue& value) const;
  static std::string write(char character);
};

struct Flag {
  static bool read(const JobValue& value);
  static std::string write(bool flag) { return flag ? "true" : "false"; }
};

struct PresenceFlag {
  static Presence read(const JobValue& value);
  static std::string write(Presence presence);
};

struct Column {
  static ColumnRef read(const JobValue& value);
  static std::string write(const ColumnRef& column);
};

struct Batch {
  static BatchSize read(const JobValue& value);
  static std::string write(const BatchSize& batch);
};

struct Scale {
  static ScaleRules read(const JobValue& value);
  static std::string write(const ScaleRules& rules);
};

/// "auto", a list for every column, or a table with a list for each.
struct Codes {
  static MissingCodes read(const JobValue& value);
  static std::string write(const MissingCodes& codes);
};

/// How a path is to be written.
using PathSpelling = std::function<std::string(const std::filesystem::path&)>;

struct Path {
  PathSpelling spell;

  static std::filesystem::path read(const JobValue& value);
  std::string write(const std::filesystem::path& path) const { return toml_string(spell(path)); }
};

struct Sources {
  PathSpelling spell;

  static std::vector<Source> read(const JobValue& value);
  std::string write(const std::vector<Source>& sources) const;
};

struct FractionOrSources {
  Sources sources;

  static Holdout read(const JobValue& value);
  std::string write(const Holdout& holdout) const;
};

}  // namespace nnrun::form
