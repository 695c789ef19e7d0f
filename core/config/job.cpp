#include "config/job.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <sstream>

#include "base/error.hpp"
#include "base/float_environment.hpp"
#include "base/nearest_name.hpp"
#include "config/comments.hpp"
#include "config/keys.hpp"
#include "config/network_keys.hpp"
#include "config/search_keys.hpp"
#include "config/value.hpp"
#include "data/memory_table.hpp"

namespace nnrun {
namespace {

namespace fs = std::filesystem;
using Keys = std::vector<JobKey>;
using GivenValues = std::map<std::string, JobValue>;

std::string last_part(const std::string& key) { return key.substr(key.rfind('.') + 1); }

/// "train" of "train.epochs"; empty at the top level.
std::string table_of(const std::string& key) {
  return key.substr(0, key.find('.') == key.npos ? 0 : key.rfind('.'));
}

[[noreturn]] void refuse_unknown(const JobValue& value, const Keys& keys) {
  // By spelling, some of MATLAB's names are nearest to the wrong key.
  static const std::map<std::string, std::string> of_matlab{
      {"max_fail", "train.patience"},  {"min_grad", "train.min_gradient"},
      {"mu_dec", "train.mu_decrease"}, {"mu_inc", "train.mu_increase"},
      {"lr", "train.learning_rate"},   {"mc", "train.momentum"},
      {"trainFcn", "train.optimizer"}, {"performFcn", "train.loss"},
      {"valRatio", "data.validation"}, {"testRatio", "data.test"}};
  if (const auto own = of_matlab.find(last_part(value.key)); own != of_matlab.end()) {
    value.refuse("unknown key; did you mean " + own->second + "?");
  }
  std::vector<std::string> names;
  for (const JobKey& key : keys) {
    // A layer's misspelt key is no stray from [model] or [data].
    if (last_part(key.name) == last_part(value.key) && !value.key.starts_with("layers.")) {
      const std::string table = table_of(key.name);
      value.refuse(fmt::format("unknown key; did you mean {}? It belongs {}", key.name,
                               table.empty() ? "above the first table" : "under [" + table + "]"));
    }
    names.push_back(key.name);
  }
  value.refuse(
      fmt::format("unknown key; the nearest known key is {}", nearest_name(value.key, names)));
}

/// The names of a job's keys and of their tables. A custom network may have thousands.
struct KnownNames {
  explicit KnownNames(const Keys& all) : keys(all) {
    for (const JobKey& key : all) {
      of_keys.insert(key.name);
      if (const std::string table = table_of(key.name);
          !table.empty() && of_tables.insert(table).second)
        tables.push_back(table);
    }
  }

  const Keys& keys;
  std::vector<std::string> tables{"inputs", "layers"};  ///< In the order of the keys
  std::set<std::string> of_keys, of_tables{tables.begin(), tables.end()};
};

/// Files `value`, or the members of a table such as [train], under their keys.
void collect(const JobValue& value, const KnownNames& known, GivenValues& given) {
  const bool is_table = value.kind == JobValue::Kind::table;
  if (known.of_keys.contains(value.key)) {
    given[value.key] = value;
  } else if (known.of_tables.contains(value.key)) {
    if (!is_table) value.expected(fmt::format("the table [{}]", value.key));
    for (const JobValue& member : value.items) collect(member, known, given);
  } else if (is_table && table_of(value.key).empty()) {
    value.refuse("unknown table; " + suggest_name(value.key, known.tables));
  } else {
    refuse_unknown(value, known.keys);
  }
}

/// Puts `part`, such as data.scale.inputs, into the table that `whole` is.
void set_part(JobValue& whole, JobValue part) {
  if (whole.kind != JobValue::Kind::table) {
    part.refuse(
        fmt::format("{} isn't a table at {}, so set it as a whole", whole.key, whole.where));
  }
  const std::size_t start = whole.key.size() + 1;
  const std::string name = part.key.substr(start, part.key.find('.', start) - start);
  auto member = std::ranges::find(whole.items, name, &JobValue::name);
  if (member == whole.items.end()) {
    member = whole.items.insert(member,
                                {.name = name, .key = whole.key + "." + name, .where = part.where});
  }
  if (member->key != part.key) return set_part(*member, std::move(part));
  part.name = name;
  *member = std::move(part);
}

JobValue value_of(const Override& option) {
  JobValue value = read_option_value(option.value, option.key,
                                     option.where.empty() ? "--set " + option.key : option.where);
  value.memory = option.memory;
  return value;
}

void apply(const JobValue& value, const KnownNames& known, GivenValues& given) {
  for (const JobKey& key : known.keys) {
    if (!value.key.starts_with(key.name + ".")) continue;
    const JobValue empty_table{.key = key.name, .where = value.where};
    return set_part(given.try_emplace(key.name, empty_table).first->second, value);
  }
  collect(value, known, given);
}

/// What no single value shows.
void check_together(const Job& job, std::string_view file) {
  const DataSettings& data = job.data;
  if (!data.train.given()) {
    throw InputError("{}{}data.train is missing; it names the training data", file,
                     file.empty() ? "" : ": ");
  }
  if (data.validation->fraction + data.test->fraction >= 1) {
    (data.test.given() ? data.test : data.validation)
        .refuse(fmt::format("validation ({}) and test ({}) leave no rows to train on",
                            data.validation->fraction, data.test->fraction));
  }
  if (data.time->size() > 6)
    data.time.refuse("expected one column, or up to six, from the year to the second");
  if (job.backend.devices->empty()) job.backend.devices.refuse("the list names no device");
}

/// A comment above a line such as `train.epochs = 5` is the key's, not also its table's.
void keep_table_comments(const JobValue& table, Job& job) {
  const auto starts_here = [&](const JobValue& member) { return member.where == table.where; };
  if (table.key.empty() || std::ranges::none_of(table.items, starts_here))
    job.comments[table.key] = table.comment;
  for (const JobValue& member : table.items) {
    if (member.kind == JobValue::Kind::table) keep_table_comments(member, job);
  }
}

std::string no_path(const fs::path&) { return ""; }

/// Sources that name the table read it, and no file.
void lend(const std::shared_ptr<const MemoryTable>& table, std::vector<Source>& sources) {
  for (Source& source : sources) {
    lend(table, source.join);
    if ((source.x.empty() ? source.file : source.x).filename() != table->name) continue;
    source.memory = table;
    source.file = table->arrays.empty() ? table->name : "";
    source.x = source.y = table->arrays.empty() ? "" : table->name;
  }
}

Job read_job(const JobValue& document, std::span<const Override> options, std::string_view file,
             const Recorded& recorded = {}) {
  const DefaultFloatEnvironment environment;
  const auto is_a_loan = [](const Override& option) { return option.key.empty() && option.memory; };
  auto overrides = options | std::views::filter(std::not_fn(is_a_loan));
  Job job;
  job.recorded = recorded;
  job.data.is_format1 = recorded.is_format1;
  declare_network(document, job);
  for (const Override& option : overrides) declare_network(value_of(option), job);
  const Keys keys = keys_of(job);
  keep_table_comments(document, job);
  const KnownNames known(keys);
  GivenValues given;
  for (const JobValue& value : document.items) collect(value, known, given);
  for (const Override& option : overrides) apply(value_of(option), known, given);
  for (const JobKey& key : keys) {
    key.setting->key = key.name;
    if (const auto value = given.find(key.name); value != given.end()) {
      key.setting->where = value->second.where;
      job.comments[key.name] = value->second.comment;
      key.read(value->second);
    } else if (key.default_text) {
      key.read(read_option_value(key.default_text, key.name, ""));
    }
  }
  for (const Override& option : options | std::views::filter(is_a_loan)) {
    DataSettings& data = job.data;
    for (auto* all : {&data.train.value, &data.validation.value.sources, &data.test.value.sources})
      lend(option.memory, *all);
  }
  job.search.has_table = document.find("search") != nullptr ||
                         std::ranges::count(options, "search", &Override::key) > 0;
  take_recorded(job, "");
  job.train.schedule_epochs.choose(*job.train.epochs);
  check_together(job, file);
  if (!job.model.start_from.given()) settle_network_keys(job);  // Else once it has been read.
  return job;
}

fs::path resolved(const fs::path& path) {
  const fs::path absolute = fs::absolute(path.empty() ? "." : path);
  std::error_code error;
  const fs::path real = fs::weakly_canonical(absolute, error);
  return error ? absolute.lexically_normal() : real;
}

/// Relative where the two share a folder below the root, so that they can move together.
std::string seen_from(const fs::path& folder, const fs::path& file) {
  const fs::path from = resolved(folder), to = resolved(file.parent_path()) / file.filename();
  const auto shared = std::distance(from.begin(), std::ranges::mismatch(from, to).in1);
  return (shared > 1 ? to.lexically_relative(from) : to).string();
}

bool is_listed_default(const JobKey& key) {
  // The inputs may be thousands, and the plan names them.
  const bool has_value =
      key.default_text || (key.setting->is_recorded && key.name != "data.inputs");
  return has_value && !key.setting->given() && key.setting->used;
}

}  // namespace

Override parse_override(std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  std::string_view key = assignment.substr(0, equals);
  while (key.ends_with(' ')) key.remove_suffix(1);
  if (equals == assignment.npos || key.empty()) {
    throw InputError("--set {}: expected key=value, such as train.epochs=5", assignment);
  }
  std::string_view value = assignment.substr(equals + 1);
  while (value.size() > 1 && value.starts_with(' ')) value.remove_prefix(1);
  return {std::string(key), std::string(value)};
}

Job load_job(const fs::path& file, std::span<const Override> overrides, const Recorded& recorded) {
  return read_job(read_job_file(file), overrides, file.string(), recorded);
}

Job parse_job(std::string_view text, const fs::path& file, std::span<const Override> overrides,
              const Recorded& recorded) {
  return read_job(read_job_text(std::string(text), file), overrides, file.string(), recorded);
}

void take_recorded(Job& job, const std::string& prefix) {
  if (job.recorded.values.empty()) return;
  for (const JobKey& key : keys_of(job, no_path)) {
    const auto value = job.recorded.values.find(prefix + key.name);
    if (value == job.recorded.values.end()) continue;
    if (key.setting->given() && !key.setting->is_recorded && key.write() != R"("auto")") continue;
    key.read(read_option_value(value->second, key.name, "the run's record"));
    key.setting->is_recorded = true;
  }
}

Job make_job(std::span<const Override> overrides) { return read_job({}, overrides, ""); }

std::vector<KeyValue> defaults_used(const Job& job) {
  Job copy = job;
  std::vector<KeyValue> defaults;
  for (const JobKey& key : keys_of(copy, [](const fs::path& file) { return file.string(); })) {
    if (is_listed_default(key)) defaults.push_back({key.name, key.write()});
  }
  return defaults;
}

std::string job_text(const Job& job, const fs::path& folder) {
  Job copy = job;
  // The table alone would ask for one.
  if (!wants_search(job)) rule_out_search(copy, "there is no search");
  const std::string opening = copy.comments[""].above;
  std::string text =
                  fmt::format("{}{}{}\n\n", opening, opening.empty() ? "" : "\n", defaults_notice),
              table;
  const auto add_line = [&](const std::string& key, const std::string& line) {
    const auto& [above, beside] = copy.comments[key];
    text += fmt::format("{}{}{}{}\n", above, line, beside.empty() ? "" : "  ", beside);
  };
  const auto spell = [&](const fs::path& file) { return seen_from(folder, file); };
  for (const JobKey& key : keys_of(copy, spell)) {
    if (!key.setting->given() && !is_listed_default(key)) continue;
    if (table != table_of(key.name)) {
      table = table_of(key.name);
      text += '\n';
      add_line(table, "[" + table + "]");
    }
    add_line(key.name, fmt::format("{}{} = {}", key.setting->given() ? "" : "# ",
                                   last_part(key.name), key.write()));
  }
  return text;
}

KeyValues listed_defaults(std::string_view text) {
  KeyValues defaults;
  std::istringstream lines{std::string(text)};
  std::string table;
  for (std::string line; std::getline(lines, line);) {
    if (line.ends_with('\r')) line.pop_back();
    if (line.starts_with('[')) table = line.substr(1, line.find(']') - 1) + ".";
    if (!is_commented_key(line)) continue;
    const std::size_t equals = line.find(" = ");
    defaults[table + line.substr(2, equals - 2)] = line.substr(equals + 3);
  }
  return defaults;
}

KeyValues resolved_values(const Job& job) {
  Job copy = job;
  KeyValues values;
  for (const JobKey& key : keys_of(copy, no_path)) {
    if (key.setting->used && (key.default_text || key.setting->is_set()))
      values[key.name] = key.write();
  }
  return values;
}

}  // namespace nnrun
