#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/error.hpp"
#include "data/tally.hpp"
#include "data/unicode.hpp"
#include "io/readers/decimal_mark.hpp"
#include "io/readers/footer.hpp"
#include "io/readers/hash_lines.hpp"
#include "io/readers/layout.hpp"
#include "io/readers/sources.hpp"
#include "io/readers/swallowed_rows.hpp"

namespace nnrun {
namespace {

class TableReader : public RowReader {
 public:
  TableReader(std::unique_ptr<InputFile> file, const TableSettings& settings,
              const WantedColumns& wanted, Diagnostics& diagnostics)
      : file_(std::move(file)),
        records_(std::make_shared<RecordReader>(*file_, *settings.encoding)),
        layout_(find_layout(*records_, settings, wanted, file_->name(), diagnostics)),
        diagnostics_(&diagnostics),
        settings_(settings) {
    origin_ = {file_->name()};
    columns_ = layout_.columns;
    has_header_ = layout_.header.has_value();
    if (has_header_) record_ = *layout_.header;
    const std::size_t names = std::min(record_.cells.size(), columns_.size());
    for (std::size_t i = 0; i < names; ++i) {
      columns_[i < layout_.first_unnamed ? i : i + columns_.size() - names].name =
          decoded(header_cells_.emplace_back(record_.cells[i]));
      if (kind_of(header_cells_[i]) == CellKind::text) last_word_ = i;
    }
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      FileColumn& column = columns_[i];
      column.is_named = !column.name.empty();
      if (!column.is_named) column.name = fmt::format("column{}", i + 1);
    }
    records_->start({layout_.delimiter, layout_.decimal});
    if (!has_header_) {
      constexpr const char* text =
          "there is no header, so the columns are column1, column2 and so on";
      const bool is_plain =
          settings.header.given() || std::ranges::any_of(columns_, is_value, &FileColumn::kind);
      is_plain ? note(text) : repair(text);
    }
    note_decimal_comma();
  }

  /// A new reading of a table that this one hasn't begun to read. It ends the reading before.
  std::unique_ptr<RowReader> again(Diagnostics& diagnostics) const {
    auto reader = std::make_unique<TableReader>(*this);
    records_->rewind();
    reader->diagnostics_ = &diagnostics;
    diagnostics.append(*diagnostics_);
    return reader;
  }

  bool next() override {
    while (columns_.size() == 1 ? next_in_one_column() : next_record()) {
      if (records_->is_near_end() && !*footer_) pass_footer();
      if (!is_row()) continue;
      is_total_ = names_a_total(record_.cells[0]);
      totals_ += is_total_;
      if (is_total_ && *footer_ && (*footer_)->total_line == line()) copy_cells()[0] = "";
      return true;
    }
    return false;
  }

  std::size_t line() const override { return record_.line; }

  bool numbers(std::span<const std::size_t> columns, double* out) override {
    const double* plain = record_.numbers;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      out[i] = plain[columns[i]];
      if (!std::isfinite(out[i])) return unusual_numbers(columns.subspan(i), out + i);
    }
    return true;
  }

  std::string_view text(std::size_t column) override {
    const std::string_view cell = decoded(record_.cells[column]);
    return (is_missing(cell) && cell != "NA") || is_missing_text(cell) ? "" : cell;
  }

  bool ends_in_totals() const override { return is_total_ && totals_ == 1; }

  PlainRows plain_rows(std::size_t most) const override {
    if (after_gap_ || !swallowed_.empty()) return {};
    PlainRows rows = records_->plain_rows(most, columns_.size());
    const auto is_word = [&](std::size_t row, std::size_t column) {
      return !std::isfinite(rows.number(row, column));
    };
    for (std::size_t row = 0; row < rows.count; ++row) {
      if ((is_word(row, 0) && names_a_total(rows.cell(row, 0))) ||
          (last_word_ && is_word(row, *last_word_) &&
           trimmed(rows.cell(row, *last_word_)) == header_cells_[*last_word_]))
        rows.count = row;
    }
    return rows;
  }

  void pass(std::size_t plain_rows) override {
    records_->pass(plain_rows);
    is_total_ = false;
  }

  std::vector<DataFile> finish() override {
    if (*footer_) diagnostics_->append((*footer_)->diagnostics);
    if (comments_) note("passed over " + comments_.describe("comment line"));
    if (comments_like_rows_) {
      diagnostics_->warnings.push_back(fmt::format(
          "{}: passed over {}; data.comments says whether a line that starts with # is a comment",
          origin_.file, comments_like_rows_.describe("comment line", "in the shape of a row")));
    }
    if (repeated_headers_) note("passed over " + repeated_headers_.describe("repeated header"));
    if (stray_quotes_) repair(stray_quotes_.describe("stray quote", "read as part of its cell"));
    if (censored_) {
      repair(
          censored_.describe("cell", "beyond a limit") +
          ": below one is read as half of it, or 0 where it has no number; above one as the limit");
    }
    return {file_->finish()};
  }

 private:
  void note(std::string_view text) {
    diagnostics_->notes.push_back(fmt::format("{}: {}", origin_.file, text));
  }

  void repair(std::string_view text) {
    diagnostics_->repair(fmt::format("{}: {}", origin_.file, text));
  }

  bool is_missing_text(std::string_view cell) const {
    return std::ranges::count(*settings_.missing_text, cell) > 0;
  }

  void pass_footer() {
    constexpr std::size_t longest_footer = 1000;
    *footer_ = find_footer(records_->last_records(longest_footer + 1),
                           records_->has_final_line_end(), layout_, settings_, origin_.file);
    records_->drop_last((*footer_)->records);
  }

  /// Gives the row cells of its own, one for each column.
  std::span<std::string_view> copy_cells() {
    if (record_.cells.data() == own_cells_.data()) return own_cells_;
    own_cells_.assign(record_.cells.begin(), record_.cells.end());
    own_numbers_.assign(record_.numbers, record_.numbers + own_cells_.size());
    own_cells_.resize(columns_.size());
    own_numbers_.resize(columns_.size(), NAN);
    record_.numbers = own_numbers_.data();
    return record_.cells = own_cells_;
  }

  bool next_record() {
    if (swallowed_.next(record_)) return true;
    if (!records_->next(record_)) return false;
    if (record_.has_quotes && swallowed_.take_from(record_, layout_.delimiter, columns_)) {
      stray_quotes_.add([&] { return fmt::format("line {}", record_.line); });
      swallowed_.next(record_);
    }
    return true;
  }

  void note_decimal_comma() {
    if (layout_.decimal == ',') note("numbers are read with a decimal comma");
  }

  /// There an empty line is how a missing cell is written, unless only such lines follow it.
  bool next_in_one_column() {
    if (after_gap_) {
      if (++record_.line == after_gap_->line) record_ = *std::exchange(after_gap_, std::nullopt);
      return true;
    }
    const auto is_empty_line = [&] { return record_.is_blank() && !record_.has_quotes; };
    if (!records_->next(record_)) return false;
    const std::size_t first_line = record_.line;
    while (is_empty_line()) {
      if (!records_->next(record_)) return false;
    }
    if (record_.line == first_line) return true;
    static constexpr double no_number = std::numeric_limits<double>::quiet_NaN();
    after_gap_ = std::exchange(record_, {{&empty_cell_, 1}, &no_number, first_line});
    return true;
  }

  bool is_row() {
    if (record_.line <= layout_.last_head_line) return false;
    if (record_.is_blank()) return columns_.size() == 1;
    const auto here = [&] { return fmt::format("line {}", record_.line); };
    if (record_.starts_with_hash) {
      if (const HashLine line = judge_hash_line(record_, columns_, *settings_.comments);
          line != HashLine::row) {
        (line == HashLine::comment ? comments_ : comments_like_rows_).add(here);
        return false;
      }
    }
    if (record_.flaw) throw InputError("{}: {}", place(), record_.flaw);
    if (repeats_header()) {
      repeated_headers_.add(here);
      units_to_come_ = layout_.units;
      return false;
    }
    if (!units_to_come_.empty() && repeats_units()) return false;
    if (record_.cells.size() == columns_.size()) return true;
    const std::size_t used = record_.used_width();
    if (used > columns_.size() || (used > 0 && record_.cells.size() < layout_.fewest_cells)) {
      throw InputError("{}: {}, but the table has {}", place(),
                       counted(used > columns_.size() ? used : record_.cells.size(), "cell"),
                       counted(columns_.size(), "column"));
    }
    if (used > 0 && record_.cells.size() < columns_.size()) copy_cells();
    return used > 0;
  }

  /// Files that were joined end to end.
  bool repeats_header() const {
    if (!last_word_ || record_.cells.size() < header_cells_.size()) return false;
    return !std::isfinite(record_.numbers[*last_word_]) &&
           std::equal(
               header_cells_.rbegin(), header_cells_.rend(),
               record_.cells.rend() - std::ssize(header_cells_),
               [](std::string_view name, std::string_view cell) { return name == trimmed(cell); });
  }

  bool repeats_units() {
    const bool is_same = std::ranges::equal(record_.cells, units_to_come_.front());
    units_to_come_ = units_to_come_.subspan(is_same ? 1 : units_to_come_.size());
    return is_same;
  }

  /// In composed UTF-8, without doubled quotes. Windows-1252 shows itself only in a cell that
  /// isn't UTF-8.
  std::string_view decoded(std::string_view cell) {
    if (record_.has_doubled_quote) {
      unquoted_.clear();
      for (std::size_t i = 0; i < cell.size(); i += cell.substr(i, 2) == "\"\"" ? 2 : 1)
        unquoted_ += cell[i];
      cell = unquoted_;
    }
    if (is_ascii(cell)) return trimmed(cell);
    converted_ = cell;
    if (!make_utf8(converted_) || (*settings_.encoding == Encoding::utf8 && converted_ != cell))
      throw InputError("{}: the text is not UTF-8; data.encoding names the encoding", place());
    if (converted_ == cell) return trimmed(converted_ = composed(cell));
    if (!std::exchange(has_windows_text_, true))
      note(fmt::format("line {} is not UTF-8, so it is read as Windows-1252", line()));
    return trimmed(converted_);
  }

  [[gnu::noinline]] bool unusual_numbers(std::span<const std::size_t> columns, double* out) {
    bool complete = true;
    for (const std::size_t column : columns) {
      const double plain = record_.numbers[column];
      *out = std::isfinite(plain) ? plain : unusual_number(column);
      complete &= !std::isnan(*out++);
    }
    return complete;
  }

  double unusual_number(std::size_t column) {
    const std::string_view cell = decoded(record_.cells[column]);
    if (is_missing_number(cell) || is_missing_text(cell))
      return std::numeric_limits<double>::quiet_NaN();
    if (!layout_.decimal) take_decimal_from(cell);
    const char decimal = layout_.decimal == ',' ? ',' : '.';
    auto value = parse_number(cell, decimal);
    if (!value) {
      value = parse_censored(cell, decimal);
      censored_.add([&] { return fmt::format("{} at line {}", in_quotes(cell), line()); });
    }
    if (value && std::isfinite(*value)) return *value;
    throw InputError("{}: {} in column {} {}", place(), in_quotes(cell),
                     in_quotes(columns_[column].name),
                     value ? "is not a finite number" : why_no_number(cell));
  }

  /// Where the first rows hold only whole numbers.
  void take_decimal_from(std::string_view cell) {
    DecimalPoll poll(layout_.delimiter);
    poll.add(cell, line());
    layout_.decimal = poll.result(origin_.file);
    if (!layout_.decimal && cell.find('.') != cell.npos) layout_.decimal = '.';
    records_->set_decimal(layout_.decimal);
    note_decimal_comma();
  }

  const char* why_no_number(std::string_view cell) const {
    if (parse_number(cell, '.') || parse_number(cell, ','))
      return "doesn't have the decimal mark of the other rows; data.decimal names it";
    if (record_.starts_with_hash && cell.starts_with("##"))
      return "is not a number; with data.comments = true, such a line is a comment";
    if (has_header_ && line() == layout_.first_data_line && kind_of(cell) == CellKind::text)
      return "is not a number; data.unit_rows passes over a row of units, and data.categorical "
             "lists columns to be read as text";
    return "is not a number; data.missing_text lists words for a missing value, and "
           "data.categorical columns to be read as text";
  }

  std::shared_ptr<InputFile> file_;
  std::shared_ptr<RecordReader> records_;
  Layout layout_;
  Diagnostics* diagnostics_;
  TableSettings settings_;
  /// Found once, for all readings.
  std::shared_ptr<std::optional<Footer>> footer_ = std::make_shared<std::optional<Footer>>();
  Record record_;
  std::vector<std::string_view> own_cells_;
  std::vector<double> own_numbers_;
  SwallowedRows swallowed_;
  std::optional<Record> after_gap_;  ///< While `record_` is one of the empty lines above it
  std::string_view empty_cell_;
  std::vector<std::string> header_cells_;
  std::optional<std::size_t> last_word_;                     ///< The last of them that is text
  std::span<const std::vector<std::string>> units_to_come_;  ///< Below a repeated header
  Tally comments_, comments_like_rows_, repeated_headers_, stray_quotes_, censored_;
  std::size_t totals_ = 0;
  bool is_total_ = false;  ///< Of the latest row
  bool has_windows_text_ = false;
  std::string unquoted_, converted_;
};

}  // namespace

std::unique_ptr<RowReader> open_table(std::unique_ptr<InputFile> file,
                                      const TableSettings& settings, const WantedColumns& wanted,
                                      Diagnostics& diagnostics) {
  return std::make_unique<TableReader>(std::move(file), settings, wanted, diagnostics);
}

KeptTable keep_table(std::unique_ptr<InputFile> file, const TableSettings& settings,
                     const WantedColumns& wanted) {
  const auto remarks = std::make_shared<Diagnostics>();
  const auto unread = std::make_shared<TableReader>(std::move(file), settings, wanted, *remarks);
  return [unread, remarks](Diagnostics& diagnostics) { return unread->again(diagnostics); };
}

}  // namespace nnrun
