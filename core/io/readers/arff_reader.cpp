// Weka's ARFF: declarations of the columns, and then rows that are dense or sparse.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <unordered_set>

#include "base/error.hpp"
#include "base/facts.hpp"
#include "data/limits.hpp"
#include "data/unicode.hpp"
#include "io/readers/sources.hpp"
#include "io/readers/text_reader.hpp"

namespace nnrun {
namespace {

constexpr std::size_t longest_arff_line = 64 << 20;

bool is_keyword(std::string_view word, std::string_view keyword) {
  return std::ranges::equal(word, keyword, {},
                            [](char c) { return c >= 'A' && c <= 'Z' ? c | 32 : c; });
}

/// The words of a line.
class ArffLine {
 public:
  ArffLine(std::string_view text, const RowReader& reader) : rest_(text), reader_(reader) {}

  bool at_end() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
    return rest_.empty() || rest_[0] == '%';
  }

  bool take(char mark) {
    const bool is_next = !at_end() && rest_[0] == mark;
    rest_.remove_prefix(is_next);
    return is_next;
  }

  bool is_at(char mark) { return !at_end() && rest_[0] == mark; }

  /// Without its quotes; empty for a bare "?". It ends at one of `stops`.
  void take_word(std::string& word, std::string_view stops = ", \t{}%") {
    word.clear();
    if (at_end()) return;
    const char quote = rest_[0];
    if (quote != '\'' && quote != '"') {
      const std::string_view bare = rest_.substr(0, rest_.find_first_of(stops));
      rest_.remove_prefix(bare.size());
      if (trimmed(bare) != "?") word = trimmed(bare);
    } else {
      std::size_t i = 1;
      for (; i < rest_.size() && rest_[i] != quote; ++i) {
        const bool is_escape = rest_[i] == '\\' && i + 1 < rest_.size();
        const char c = rest_[i += is_escape];
        word += !is_escape ? c : c == 'n' ? '\n' : c == 't' ? '\t' : c == 'r' ? '\r' : c;
      }
      if (i == rest_.size()) throw InputError("{}: a quote is never closed", reader_.place());
      rest_.remove_prefix(i + 1);
    }
    if (is_ascii(word)) return;
    if (!make_utf8(word))
      throw InputError("{}: the text is not UTF-8; data.encoding names the encoding",
                       reader_.place());
    word = composed(word);
  }

  /// One of a list. Where commas part those, people leave blanks unquoted.
  void take_value(std::string& word, bool has_commas) {
    take_word(word, has_commas ? ",{}%" : ", \t{}%");
    take(',');
  }

  bool has_commas() const { return rest_.find(',') != rest_.npos; }

 private:
  std::string_view rest_;
  const RowReader& reader_;
};

class ArffReader : public RowReader {
 public:
  ArffReader(std::unique_ptr<InputFile> file, const TableSettings& settings)
      : file_(std::move(file)),
        text_(*file_, *settings.encoding),
        missing_text_(*settings.missing_text) {
    origin_ = {file_->name()};
    has_header_ = true;
    for (std::string word; !is_keyword(word, "@data");) {
      std::optional<ArffLine> line = next_line();
      if (!line) throw InputError("{}: there is no @data line", origin_.file);
      line->take_word(word);
      if (is_keyword(word, "@attribute")) {
        declare(*line);
      } else if (!is_keyword(word, "@relation") && !is_keyword(word, "@data")) {
        throw InputError("{}: expected @attribute or @data, not {}", place(), in_quotes(word));
      }
    }
    if (columns_.empty()) throw InputError("{}: there is no @attribute line", origin_.file);
    cells_.resize(columns_.size());
  }

  bool next() override {
    std::optional<ArffLine> line = next_line();
    if (!line && rows_ == 0) throw InputError("{}: there are no rows below @data", origin_.file);
    if (!line) return false;
    ++rows_;
    line->take('{') ? read_sparse(*line) : read_dense(*line);
    if (line->is_at('{')) {
      throw InputError(
          "{}: the row has a weight in braces; make it a column, for data.sample_weight", place());
    }
    if (!line->at_end()) throw InputError("{}: text follows the row's last value", place());
    return true;
  }

  std::size_t line() const override { return line_; }

  bool numbers(std::span<const std::size_t> columns, double* out) override {
    bool is_complete = true;
    for (const std::size_t column : columns) {
      const std::string_view cell = text(column);
      const bool is_absent = is_missing_number(cell);
      *out = is_absent ? NAN : parse_number(cell, '.').value_or(NAN);
      if (!is_absent && !std::isfinite(*out)) {
        throw InputError("{}: {} in column {} is not a finite number", place(), in_quotes(cell),
                         in_quotes(columns_[column].name));
      }
      is_complete &= !std::isnan(*out++);
    }
    return is_complete;
  }

  std::string_view text(std::size_t column) override {
    const std::string& cell = cells_[column];
    if (cell.empty() || std::ranges::count(missing_text_, cell) > 0) return "";
    const auto& values = attributes_[column].values;
    if (values.empty() || values.contains(cell)) return cell;
    throw InputError("{}: {} isn't among the values that column {} declares", place(),
                     in_quotes(cell), in_quotes(columns_[column].name));
  }

  std::vector<DataFile> finish() override { return {file_->finish()}; }

 private:
  struct Attribute {
    std::unordered_set<std::string> values;  ///< Of a nominal one
    std::string zero;                        ///< What a sparse row leaves out
  };

  /// The next that is no comment. It lasts until the next call.
  std::optional<ArffLine> next_line() {
    while (true) {
      const std::string_view text = text_.at_hand();
      const auto end = static_cast<std::size_t>(
          std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin());
      if (end > longest_arff_line)
        throw InputError("{}: the row is longer than 64 MiB", origin_.place(line_ + 1));
      if (end == text.size() && text_.read_on()) continue;
      if (end == text.size() && text_.is_damaged()) {
        throw InputError("{}: the bytes here are no character; data.encoding names the encoding",
                         origin_.place(line_ + 1));
      }
      if (text.empty()) return std::nullopt;
      text_.pass(std::min(end + (text.substr(end, 2) == "\r\n" ? 2 : 1), text.size()));
      ++line_;
      if (ArffLine line(text.substr(0, end), *this); !line.at_end()) return line;
    }
  }

  void declare(ArffLine& line) {
    if (columns_.size() == most_columns)
      throw InputError("{}: there are more than {} attributes", place(), most_columns);
    FileColumn& column = columns_.emplace_back(FileColumn{.is_named = true});
    Attribute& attribute = attributes_.emplace_back();
    line.take_word(column.name, " \t{");
    if (column.name.empty()) throw InputError("{}: the attribute has no name", place());
    std::string word;
    if (line.take('{')) {
      column.kind = CellKind::text;
      for (const bool has_commas = line.has_commas(); !line.take('}');
           attribute.values.insert(word)) {
        if (line.at_end() || line.is_at('{'))
          throw InputError("{}: the list of values is never closed", place());
        line.take_value(word, has_commas);
        if (attribute.values.empty()) attribute.zero = word;
      }
      return;
    }
    line.take_word(word, " \t[%");
    if (is_keyword(word, "string") || is_keyword(word, "date")) {
      column.kind = is_keyword(word, "date") ? CellKind::date : CellKind::text;
    } else if (is_keyword(word, "numeric") || is_keyword(word, "real") ||
               is_keyword(word, "integer")) {
      attribute.zero = "0";
    } else {
      throw InputError(
          "{}: the type {} can't be read; there are numeric, string, date and lists of values. "
          "Save "
          "a relational attribute as a table with a row for each step",
          place(), in_quotes(word));
    }
  }

  void read_dense(ArffLine& line) {
    const bool has_commas = line.has_commas();
    for (std::size_t i = 0; i < cells_.size(); ++i) {
      if (line.at_end() || line.is_at('{')) {
        throw InputError("{}: {}, but there are {}", place(), counted(i, "value"),
                         counted(cells_.size(), "attribute"));
      }
      line.take_value(cells_[i], has_commas);
    }
  }

  void read_sparse(ArffLine& line) {
    for (std::size_t i = 0; i < cells_.size(); ++i) cells_[i] = attributes_[i].zero;
    for (std::string word; !line.take('}');) {
      line.take_word(word);
      std::size_t column = SIZE_MAX;
      const char* end = std::from_chars(word.data(), word.data() + word.size(), column).ptr;
      if (column >= cells_.size() || end != word.data() + word.size()) {
        throw InputError("{}: expected an attribute's number from 0 to {}, or }}, not {}", place(),
                         cells_.size() - 1, in_quotes(word));
      }
      line.take_value(cells_[column], true);
    }
    line.take(',');
  }

  std::unique_ptr<InputFile> file_;
  TextReader text_;
  std::vector<std::string> missing_text_, cells_;
  std::vector<Attribute> attributes_;
  std::size_t line_ = 0, rows_ = 0;
};

}  // namespace

bool is_arff(std::string_view start) {
  if (start.starts_with("\uFEFF")) start.remove_prefix(3);
  std::size_t at = 0;
  while ((at = start.find_first_not_of(" \t\r\n", at)) != start.npos && start[at] == '%')
    at = start.find_first_of("\r\n", at);
  return at != start.npos && is_keyword(start.substr(at, 9), "@relation");
}

std::unique_ptr<RowReader> open_arff(std::unique_ptr<InputFile> file,
                                     const TableSettings& settings) {
  return std::make_unique<ArffReader>(std::move(file), settings);
}

}  // namespace nnrun
