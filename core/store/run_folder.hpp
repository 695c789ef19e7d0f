#pragma once

#include <filesystem>
#include <string_view>

#include "store/files.hpp"

namespace nnrun {

namespace run_file {
inline constexpr std::string_view model = "model.safetensors";
inline constexpr std::string_view job = "job.toml";
inline constexpr std::string_view summary = "run.json";
inline constexpr std::string_view history = "history.csv";
inline constexpr std::string_view checkpoint = "checkpoint.safetensors";
}  // namespace run_file

/// A run's folder, which no other run can use while this object lives.
class RunFolder {
 public:
  /// Makes the folder if need be; for an empty path, the next numbered one under runs/.
  explicit RunFolder(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }
  /// Deletes an earlier run's results. Other files stay.
  void clear() const;

 private:
  std::filesystem::path path_;
  OpenFile lock_;
};

/// Throws InputError if the folder has a file that a new run would replace.
void require_no_run(const std::filesystem::path& folder);

}  // namespace nnrun
