#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/files.hpp"
#include "train/member_state.hpp"

namespace nnrun {

inline constexpr std::string_view history_columns = "epoch,train_loss,validation_loss,digest";

/// history.csv, which grows as a run goes on.
class HistoryFile {
 public:
  /// Starts the file anew, so that rows past the checkpoint that a run resumes from are gone.
  HistoryFile(std::filesystem::path path, std::span<const MemberState> members);

  /// Appends the records that the file lacks.
  void catch_up(std::span<const MemberState> members);
  /// Writes it whole, member after member, which is an order that no timing changes.
  void rewrite(std::span<const MemberState> members);

 private:
  std::string take_new_rows(std::span<const MemberState> members);

  std::filesystem::path path_;
  std::optional<OpenFile> file_;
  std::vector<int64_t> rows_;  ///< How many of each member's the file has
};

}  // namespace nnrun
