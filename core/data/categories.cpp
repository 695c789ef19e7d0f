#include "data/categories.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "base/error.hpp"
#include "data/unicode.hpp"

namespace nnrun {
namespace {

using Spellings = std::span<const std::string>;

bool is_capital(char c) { return c >= 'A' && c <= 'Z'; }

/// "Aa" or "AAbb": each letter comes twice.
bool is_genotype(std::string_view word) {
  for (; word.size() >= 2; word.remove_prefix(2)) {
    if (!is_capital(static_cast<char>(word[0] & ~32)) || (word[0] | 32) != (word[1] | 32)) break;
  }
  return word.empty();
}

/// What two spellings of one word share: no ".0" behind a whole number, no closing full stop, and
/// no capitals. In "mW" the capital is meant, and 1.10 may be another version than 1.1.
std::string stem_of(const std::string& word, bool folds_letters) {
  const std::size_t mark = word.find_first_not_of("-0123456789");
  if (mark != 0 && mark != word.npos && (word[mark] == '.' || word[mark] == ',') &&
      word.find_first_not_of('0', mark + 1) == word.npos && word.size() != mark + 4)
    return word.substr(0, mark);
  const auto is_inner_capital = [](char a, char b) {
    return a >= 'a' && a <= 'z' && is_capital(b);
  };
  if (std::ranges::adjacent_find(word, is_inner_capital) != word.end() || is_genotype(word))
    return word;
  if (word.size() == 1) return folds_letters ? casefolded(word) : word;
  return casefolded(word.ends_with('.') ? word.substr(0, word.size() - 1) : word);
}

/// For a word that no category spells alike, numbers are compared by their value.
std::string loose_stem_of(const std::string& word) {
  if (word == "NA") return "";
  auto number = parse_number(word, '.');
  if (!number) number = parse_number(word, ',');
  return number && std::abs(*number) < 0x1p53 ? fmt::format("{}", *number) : stem_of(word, true);
}

void add_boolean_spellings(std::map<std::string, std::size_t>& by_stem) {
  constexpr std::pair<const char*, const char*> pairs[] = {
      {"true", "1"}, {"false", "0"}, {"1", "true"}, {"0", "false"}};
  for (const auto& [stem, other] : pairs) {
    if (const auto found = by_stem.find(stem); found != by_stem.end())
      by_stem.emplace(other, found->second);
  }
}

/// NA is North America among AS and EU.
bool is_na_a_name(Spellings words) {
  const auto is_code = [](const std::string& word) {
    return word.size() == 2 && is_capital(word[0]) && is_capital(word[1]);
  };
  const auto filled = std::ssize(words) - std::ranges::count(words, "");
  return filled > 2 && std::ranges::count_if(words, is_code) == filled;
}

/// For each word, the number of the first that has its stem.
std::vector<std::size_t> first_spellings(Spellings words) {
  // y and Y are one answer, but among many letters a and A are two.
  constexpr std::ptrdiff_t most_letters = 6;
  const bool folds_letters = std::ranges::count(words, 1U, &std::string::size) <= most_letters;
  std::map<std::string, std::size_t> firsts;
  std::vector<std::size_t> numbers;
  for (const std::string& word : words) {
    const std::string stem = word == "NA" ? word : stem_of(word, folds_letters);
    numbers.push_back(firsts.emplace(stem, numbers.size()).first->second);
  }
  // With CO and Co alone, the capitals are all that the column says.
  const bool says_nothing = firsts.size() - firsts.count("") - firsts.count("NA") < 2;
  if (says_nothing) std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

void ask_about_measurements(Spellings words, const std::string& name, const DataSettings& settings,
                            Diagnostics& diagnostics) {
  constexpr std::size_t fewest_numbers = 20, most_words = 3;
  std::vector<std::string> texts, numbers;
  for (const std::string& word : words) {
    const CellKind kind = kind_of(word);
    if (kind == CellKind::text) texts.push_back(word);
    if (kind == CellKind::number) numbers.push_back(word);
  }
  if (texts.empty() || texts.size() > most_words || numbers.size() < fewest_numbers) return;
  ask(fmt::format("column {0} has numbers such as {1}, and the word {2}; set data.missing_text = "
                  "[{2}] if that means a missing value, or list the column in data.categorical",
                  in_quotes(name), in_quotes(numbers[0]), in_quotes(texts[0])),
      settings, diagnostics);
}

void settle_column(RawColumns& columns, std::size_t index, bool is_label,
                   const DataSettings& settings, Diagnostics& diagnostics) {
  const std::string name = columns.columns()[index].name;
  const std::vector<std::string> words = columns.words(index);
  std::vector<std::size_t> numbers(words.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  if (*settings.merge_spellings) numbers = first_spellings(words);
  std::vector<std::string> spellings;
  bool was_said = false;
  for (std::size_t i = 0; i < words.size(); ++i) {
    spellings.push_back(words[numbers[i]]);
    if (numbers[i] == i || std::exchange(was_said, true)) continue;
    diagnostics.repair(
        fmt::format("column {}: {} is read as {}, and so are other such spellings, "
                    "unless data.merge_spellings = false",
                    in_quotes(name), in_quotes(words[i]), in_quotes(spellings[i])));
  }
  // An input's missing cells are a category anyway, so NA needs its own only beside them.
  const bool has_na = std::ranges::count(words, "NA") > 0;
  if (has_na && is_na_a_name(words) && (is_label || std::ranges::count(words, "") > 0)) {
    diagnostics.repair(
        fmt::format("column {}: NA is a name like the others, unless data.missing_text "
                    "lists it",
                    in_quotes(name)));
  } else {
    std::ranges::replace(spellings, "NA", "");
  }
  if (spellings != words) columns.respell(index, spellings);
}

}  // namespace

void settle_categories(Table& table, const DataSettings& settings, Diagnostics& diagnostics) {
  for (RawColumns* columns : {&table.inputs, &table.targets}) {
    for (std::size_t i = 0; i < columns->columns().size(); ++i) {
      if (columns->columns()[i].is_text)
        settle_column(*columns, i, columns == &table.targets, settings, diagnostics);
    }
  }
}

void ask_about_words_among_numbers(const Table& table, const DataSettings& settings,
                                   Diagnostics& diagnostics) {
  for (const RawColumns* columns : {&table.inputs, &table.targets}) {
    for (std::size_t i = 0; const NamedColumn& column : columns->columns()) {
      if (column.is_text && !column.is_declared_text)
        ask_about_measurements(columns->words(i), column.name, settings, diagnostics);
      ++i;
    }
  }
}

std::vector<std::optional<std::size_t>> match_categories(Spellings words, Spellings sorted,
                                                         bool is_query) {
  std::vector<std::optional<std::size_t>> ranks(words.size());
  std::map<std::string, std::size_t> by_stem;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const auto found = std::ranges::lower_bound(sorted, words[i]);
    if (found != sorted.end() && *found == words[i]) {
      ranks[i] = found - sorted.begin();
      continue;
    }
    if (by_stem.empty()) {
      for (std::size_t rank = 0; rank < sorted.size(); ++rank) {
        if (sorted[rank] != "NA") by_stem.emplace(loose_stem_of(sorted[rank]), rank);
      }
      if (is_query) add_boolean_spellings(by_stem);
    }
    const auto alike = by_stem.find(loose_stem_of(words[i]));
    if (alike != by_stem.end()) ranks[i] = alike->second;
  }
  return ranks;
}

}  // namespace nnrun
