#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "config/job.hpp"

namespace nnrun {

/// Marks a file that `job_text` wrote, whose commented keys are not the user's.
inline constexpr std::string_view defaults_notice =
    "# The commented keys show the defaults that were chosen.";

/// "# epochs = 100"
bool is_commented_key(std::string_view line);

/// Finds the comments of a job file. Lines and columns count from 1, columns in characters.
class CommentFinder {
 public:
  explicit CommentFinder(std::span<const std::string> lines);

  /// The comments that open the file, up to the last blank line before its first key.
  std::string opening() const { return comments_between(0, opening_end_); }
  /// Of a key or a table that starts on `line`, and ends before the given column of `last_line`.
  Comment around(std::size_t line, std::size_t last_line, std::size_t end_column) const;

 private:
  std::string comments_between(std::size_t first, std::size_t end) const;

  std::span<const std::string> lines_;
  std::size_t opening_end_ = 0;
  bool lists_defaults_;
};

}  // namespace nnrun
