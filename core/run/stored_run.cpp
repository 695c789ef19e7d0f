#include "run/stored_run.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.hpp"
#include "base/facts.hpp"
#include "base/json_text.hpp"
#include "base/sha256.hpp"
#include "config/keys.hpp"
#include "io/readers/sources.hpp"
#include "run/run_folder.hpp"
#include "run/run_record.hpp"

namespace nnrun {
namespace {

namespace fs = std::filesystem;
using OrderedJson = nlohmann::ordered_json;

StoredRun run_in(const OrderedJson& summary, const fs::path& folder) {
  StoredRun run{folder, summary.at("fingerprint")};
  for (const char* split : {"train", "validation", "test"}) {
    for (const auto& [name, value] : summary.at("metrics").at(split).items()) {
      if (name != "rows" && !value.is_object())
        run.scores[split].emplace_back(name, value.is_null() ? NAN : value.get<double>());
    }
  }
  if (const OrderedJson digest = summary.value("test_sha256", OrderedJson()); !digest.is_null())
    run.test_digest = digest;
  run.record = summary.value("record", run.record);
  for (const OrderedJson& file : summary.at("data"))
    run.files.push_back({file.at("key"), file.at("path").get<std::string>(), file.at("sha256")});
  return run;
}

std::vector<fs::path> run_folders(const fs::path& folder, Observer& observer) {
  const auto has = [](const fs::path& it, std::string_view name) {
    std::error_code absent;
    return exists(it / name, absent);
  };
  if (has(folder, run_file::summary)) return {folder};
  std::vector<fs::path> inside, found;
  std::error_code failure;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, failure))
    inside.push_back(entry.path());
  if (failure) throw InputError("{}: {}", folder.string(), failure.message());
  std::ranges::sort(inside, {},
                    [](const fs::path& it) { return with_padded_numbers(it.string()); });
  inside.push_back(folder);
  for (const fs::path& own : inside) {
    if (has(own, run_file::summary)) {
      found.push_back(own);
    } else if (has(own, run_file::history)) {
      observer.note(own.string() + " is left out, since it has no model yet\n");
    }
  }
  return found;
}

/// What a run's job gives, but for the backend and the paths, which change no model.
KeyValues given_keys(const StoredRun& run) {
  const fs::path file = run.folder / run_file::job;
  const auto text = run.record.find(record_key::job);
  Job job = text != run.record.end() ? parse_job(text->second, file) : load_job(file);
  KeyValues given;
  for (const JobKey& key :
       keys_of(job, [](const fs::path& it) { return it.filename().string(); })) {
    if (key.setting->given() && !key.name.starts_with("backend.")) given[key.name] = key.write();
  }
  return given;
}

/// Files of one name may differ, so those of a key that no name tells apart get their hashes.
void tell_files_apart(const std::string& key, std::span<RunList::Entry> entries) {
  const auto hashes_of = [&](const RunList::Entry& entry) {
    std::vector<std::string> hashes;
    for (const DataFile& file : entry.run.files) {
      if (file.key == key) hashes.push_back(file.sha256);
    }
    return Sha256().add(fmt::format("{}", fmt::join(hashes, " "))).finish().substr(0, 6);
  };
  std::map<std::string, std::set<std::string>> contents;
  for (RunList::Entry& entry : entries) contents[entry.keys[key]].insert(hashes_of(entry));
  for (RunList::Entry& entry : entries) {
    if (contents[entry.keys[key]].size() > 1) entry.keys[key] += " #" + hashes_of(entry);
  }
}

void find_differences(RunList& list) {
  std::set<std::string> all;
  for (const RunList::Entry& entry : list.entries) {
    for (const auto& given : entry.keys) all.insert(given.first);
  }
  for (const std::string& key : all) {
    for (RunList::Entry& entry : list.entries) {
      const auto recorded = entry.run.record.find(key);
      entry.keys.try_emplace(key, recorded == entry.run.record.end() ? "" : recorded->second);
    }
    tell_files_apart(key, list.entries);
    const auto is_as_first = [&](const RunList::Entry& it) {
      return it.keys.at(key) == list.entries.front().keys.at(key);
    };
    if (!std::ranges::all_of(list.entries, is_as_first)) list.keys.push_back(key);
  }
}

std::string score_cell(const StoredRun& run, const std::string& split, const std::string& name) {
  const auto scores = run.scores.find(split);
  const double score = scores == run.scores.end() ? NAN : score_named(scores->second, name);
  return std::isnan(score) ? "-" : fmt::format("{:.5g}", score);
}

/// A, B... Z, and then numbers.
std::string test_set_text(size_t number) {
  if (number == 0) return "-";
  return number <= 26 ? std::string(1, static_cast<char>('A' + number - 1))
                      : std::to_string(number);
}

}  // namespace

std::optional<StoredRun> read_stored_run(const fs::path& folder) {
  const fs::path file = folder / run_file::summary;
  if (std::error_code absent; !exists(file, absent)) return std::nullopt;
  try {
    return run_in(OrderedJson::parse(read_stored_file(file)), folder);
  } catch (const OrderedJson::exception&) {
    throw InputError("{}: it is damaged; nnrun resume {} writes it again", file.string(),
                     folder.string());
  }
}

RunList list_runs(std::span<const std::string> folders, Observer& observer) {
  const std::string usual = "runs";
  if (folders.empty()) folders = {&usual, 1};
  RunList list;
  std::map<std::string, size_t> test_sets;
  for (const std::string& folder : folders) {
    for (const fs::path& own : run_folders(folder, observer)) {
      try {
        RunList::Entry entry{read_stored_run(own).value_or(StoredRun{own})};
        entry.keys = given_keys(entry.run);
        if (const std::string& digest = entry.run.test_digest; !digest.empty())
          entry.test_set = test_sets.try_emplace(digest, test_sets.size() + 1).first->second;
        list.entries.push_back(std::move(entry));
      } catch (const InputError& error) {
        observer.warn(error.what());
      }
    }
  }
  if (list.entries.empty())
    throw InputError("{}: there is no finished run", fmt::join(folders, ", "));
  find_differences(list);
  return list;
}

std::string run_list_text(const RunList& list) {
  constexpr std::pair<const char*, const char*> scores[] = {
      {"validation", "rmse"}, {"validation", "accuracy"}, {"test", "rmse"}, {"test", "mae"},
      {"test", "r2"},         {"test", "accuracy"},       {"test", "f1"},   {"test", "auc"}};
  std::vector<Row> rows(list.entries.size() + 1);
  const auto add_column = [&](const std::string& title, const auto& cell_of) {
    const auto is_blank = [&](const RunList::Entry& it) { return cell_of(it) == "-"; };
    if (std::ranges::all_of(list.entries, is_blank)) return;
    rows[0].push_back(title);
    for (size_t row = 0; const RunList::Entry& entry : list.entries)
      rows[++row].push_back(cell_of(entry));
  };
  add_column("run", [](const RunList::Entry& it) { return it.run.folder.string(); });
  for (const auto& score : scores) {
    add_column(fmt::format("{}.{}", score.first, score.second), [&](const RunList::Entry& it) {
      return score_cell(it.run, score.first, score.second);
    });
  }
  add_column("test.rows", [](const RunList::Entry& it) { return test_set_text(it.test_set); });
  for (const std::string& key : list.keys) {
    add_column(key, [&](const RunList::Entry& it) {
      return it.keys.at(key).empty() ? "-" : it.keys.at(key);
    });
  }
  const auto [least, most] = std::ranges::minmax(list.entries, {}, &RunList::Entry::test_set);
  if (list.entries.size() == 1 || most.test_set == 0) return table_text(rows);
  return table_text(rows) + (least.test_set == most.test_set
                                 ? "\nAll have the same test rows.\n"
                                 : "\nThe test rows differ: compare test scores only between runs "
                                   "with the same letter.\n");
}

std::string run_list_json(const RunList& list) {
  OrderedJson runs = OrderedJson::array();
  for (const auto& [run, test_set, keys] : list.entries) {
    OrderedJson own{
        {"folder", run.folder.string()},
        {"fingerprint", run.fingerprint},
        {"metrics", {{"train", nullptr}, {"validation", nullptr}, {"test", nullptr}}},
        {"test_rows", test_set > 0 ? OrderedJson(test_set_text(test_set)) : OrderedJson()},
        {"keys", OrderedJson::object()}};
    for (const auto& [split, scores] : run.scores) {
      for (const auto& [name, value] : scores) own["metrics"][split][name] = value;
    }
    for (const std::string& key : list.keys)
      own["keys"][key] = keys.at(key).empty() ? OrderedJson() : OrderedJson(keys.at(key));
    runs.push_back(std::move(own));
  }
  return json_text<OrderedJson>({{"runs", runs}});
}

}  // namespace nnrun
