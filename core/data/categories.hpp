#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/table.hpp"

namespace nnrun {

/// Gives each category and label one spelling, the first that appears: 2.0 is 2, and On is on. "NA"
/// becomes a missing cell, unless it stands among codes like itself.
void settle_categories(Table& table, const DataSettings& settings, Diagnostics& diagnostics);

/// Many different numbers beside a word such as ERR are measurements, however common the word.
void ask_about_words_among_numbers(const Table& table, const DataSettings& settings,
                                   Diagnostics& diagnostics);

/// Each word's index among the `sorted` categories: that of the word itself, else of another
/// spelling of it. In a query, 1 and 0 also spell true and false, since an array has no others.
std::vector<std::optional<std::size_t>> match_categories(std::span<const std::string> words,
                                                         std::span<const std::string> sorted,
                                                         bool is_query = false);

}  // namespace nnrun
