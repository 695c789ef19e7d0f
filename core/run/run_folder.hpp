#pragma once

#include <filesystem>
#include <string_view>

#include "io/files.hpp"
#include "io/model_file.hpp"

namespace nnrun {

namespace run_file {
inline constexpr std::string_view model = model_file_name;
inline constexpr std::string_view job = "job.toml";
inline constexpr std::string_view summary = "run.json";
inline constexpr std::string_view report = "report.html";
inline constexpr std::string_view predictions = "predictions.csv";
inline constexpr std::string_view trials = "trials.csv";
inline constexpr std::string_view history = "history.csv";
inline constexpr std::string_view checkpoint = "checkpoint.safetensors";
}  // namespace run_file

/// A run's folder, which no other run can use while this object lives.
///
/// A run that is to replace an earlier one is pending: its files have names like job.pending.toml
/// until it has a model. Then they are renamed, the job first and the summary last, so a pending
/// summary without a pending job tells of a crash in between.
class RunFolder {
 public:
  /// Makes the folder if need be; for an empty path, the next numbered one under runs/.
  explicit RunFolder(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }
  /// Where this run writes that file.
  std::filesystem::path operator/(std::string_view name) const;
  bool is_pending() const { return is_pending_; }

  /// One of these comes before the first write. They clear up after a crash; other files stay.
  void begin_new_run();
  void continue_latest_run();

  /// Copies the run's files into that folder, unless it has a model already.
  void copy_to(const std::filesystem::path& folder) const;

  /// Whether that is the user's own predictions.csv or trials.csv, such as the output of `predict`.
  /// It then stays.
  bool is_the_users(std::string_view name) const;
  /// Writes the last files, and takes an earlier run's place. Empty `trials` give no file.
  void finish(std::string_view model, const FileWriter& predictions, std::string_view trials,
              std::string_view report, std::string_view summary);

 private:
  void take_over();

  std::filesystem::path path_;
  OpenFile lock_;
  bool is_pending_ = false;
};

/// Where the folder's latest run, pending or not, has that file, if it has it.
std::filesystem::path file_of_latest_run(const std::filesystem::path& folder,
                                         std::string_view name);

/// Throws InputError if a new run would replace a file that is no earlier run's, or any file
/// without `overwrite`.
void require_replaceable(const std::filesystem::path& folder, bool overwrite);
/// Throws InputError if a run in the folder would write to `data`.
void require_outside_run(const std::filesystem::path& data, const std::filesystem::path& folder);

}  // namespace nnrun
