#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "run/report/metrics.hpp"
#include "train/observer.hpp"

// Finished runs, as their run.json has them, and several side by side.
namespace nnrun {

struct StoredRun {
  std::filesystem::path folder;
  std::string fingerprint;
  std::map<std::string, Scores> scores;  ///< Over all targets, by split
  std::string test_digest;               ///< Empty without test rows, or in a run of release 0.1
  std::map<std::string, std::string> record;
  std::vector<DataFile> files;
};

/// Nothing for a path that is no folder with a run.json. Throws InputError if that is damaged.
std::optional<StoredRun> read_stored_run(const std::filesystem::path& folder);

struct RunList {
  struct Entry {
    StoredRun run;
    /// From 1, the same for runs that scored the same test rows. 0 where that isn't known.
    size_t test_set = 0;
    std::map<std::string, std::string> keys;  ///< Its values for those of `RunList::keys`
  };

  std::vector<Entry> entries;
  std::vector<std::string> keys;  ///< Those that some job gives, and in which the runs differ
};

/// Each folder is a run, or holds runs. Without any it is runs/.
RunList list_runs(std::span<const std::string> folders, Observer& observer);
std::string run_list_text(const RunList& list);
std::string run_list_json(const RunList& list);

}  // namespace nnrun
