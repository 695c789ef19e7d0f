#pragma once

#include <span>
#include <vector>

#include "data/reader.hpp"
#include "io/readers/record_batch.hpp"

namespace nnrun {

/// What a record that starts with '#' is.
enum class HashLine { row, comment, comment_like_a_row };

HashLine judge_hash_line(const Record& record, std::span<const FileColumn> columns,
                         Presence comments);

/// For the first rows, which are yet to show the columns.
std::vector<Record> without_likely_comments(std::vector<Record> rows, Presence comments);

}  // namespace nnrun
