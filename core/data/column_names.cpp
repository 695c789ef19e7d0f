#include "data/column_names.hpp"

#include <algorithm>
#include <string>
#include <vector>

namespace nnrun {
namespace {

using Vocabulary = std::initializer_list<std::string_view>;

const Vocabulary subjects = {"subject", "subj",     "patient", "participant", "person",
                             "animal",  "customer", "client",  "user"};
const Vocabulary numbered_things = {"sample", "record",  "row",  "case",    "serial",
                                    "order",  "account", "part", "invoice", "ticket"};
/// "ID_mm" is an inner diameter, and "Id_mA" a drain current.
const Vocabulary unit_symbols = {"mm", "cm", "m", "um", "u", "nm", "in", "inch"};

/// In lower case: "patientID_2" has patient and id.
std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words;
  const auto is_upper = [](char c) { return c >= 'A' && c <= 'Z'; };
  const auto is_letter = [&](char c) { return is_upper(c) || (c >= 'a' && c <= 'z'); };
  for (char before = ' '; const char c : name) {
    if (is_letter(c) && (!is_letter(before) || (is_upper(c) && !is_upper(before))))
      words.emplace_back();
    if (is_letter(c)) words.back() += static_cast<char>(c | 32);
    before = c;
  }
  return words;
}

bool is_in(std::string_view word, Vocabulary vocabulary) {
  return std::ranges::find(vocabulary, word) != vocabulary.end();
}

bool has_word(std::string_view name, Vocabulary vocabulary) {
  return std::ranges::any_of(words_of(name), [&](const auto& it) { return is_in(it, vocabulary); });
}

/// What "patient_id", "patientid" or "Patient No." numbers; empty for any other name.
std::string numbered_by(std::string_view name) {
  std::string letters;
  for (const std::string& word : words_of(name)) letters += word;
  for (const std::string_view ending : {"id", "no", "nr", "num", "number", "code"}) {
    if (letters.ends_with(ending)) return letters.substr(0, letters.size() - ending.size());
  }
  return "";
}

}  // namespace

bool names_an_identifier(std::string_view name) {
  const std::vector<std::string> words = words_of(name);
  if (words.empty()) return name == "#";
  if (has_word(name, unit_symbols)) return false;
  const bool is_one =
      words.size() == 1 && (is_in(words[0], {"index", "idx", "row", "rownames", "unnamed", "nr",
                                             "key", "record", "serial", "case"}) ||
                            name == "No" || name == "No.");
  return is_one || has_word(name, {"id", "uid", "uuid", "guid"}) || names_a_subject(name) ||
         is_in(numbered_by(name), numbered_things);
}

bool names_a_subject(std::string_view name) {
  return is_in(numbered_by(name), subjects) || names_a_subject_or_kind(name);
}

bool names_a_subject_or_kind(std::string_view name) {
  const std::vector<std::string> words = words_of(name);
  return words.size() == 1 && is_in(words[0], subjects);
}

bool names_a_date(std::string_view name) {
  return has_word(name, {"date", "datetime", "datenum", "timestamp", "datum", "fecha"}) &&
         !has_word(name, {"days", "weeks", "months", "years", "since", "until", "diff"});
}

bool names_a_time(std::string_view name) {
  if (name == "T") return false;  // A temperature
  return names_a_date(name) ||
         has_word(name, {"time", "t", "ts", "ds", "day", "stamp", "epoch", "unixtime", "zeit"});
}

YearPart part_after_year(std::string_view name) {
  if (has_word(name, {"day", "doy", "jday", "yday", "julian", "dayofyear"})) return YearPart::day;
  if (has_word(name, {"week", "wk", "weekofyear", "isoweek"})) return YearPart::week;
  return has_word(name, {"quarter", "qtr"}) ? YearPart::quarter : YearPart::month;
}

bool names_part_of_a_time(std::string_view name) {
  return names_a_time(name) ||
         has_word(name, {"hour", "hr", "h", "minute", "min", "second", "sec", "ms", "period",
                         "slot", "step", "interval", "shift"});
}

}  // namespace nnrun
