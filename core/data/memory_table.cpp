#include "data/memory_table.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/sha256.hpp"
#include "data/limits.hpp"

namespace nnrun {
namespace {

class MemoryReader : public RowReader {
 public:
  MemoryReader(const MemoryTable& table, const ReadOptions& options)
      : table_(table), missing_text_(*options.settings.table.missing_text) {
    constexpr std::size_t rows_in_sample = 1000;
    origin_ = {.file = table.name, .has_lines = false};
    has_header_ = true;
    for (const auto& [name, cells, has_categories] : table.columns) {
      const std::size_t rows = std::visit([](auto all) { return all.size(); }, cells);
      if (columns_.empty()) rows_ = rows;
      if (rows != rows_) {
        throw InputError("{}: column {} has {} rows, and the first has {}", table.name,
                         in_quotes(name), rows, rows_);
      }
      CellCensus census;
      for (line_ = 1; line_ <= std::min(rows, rows_in_sample); ++line_)
        census.add(cell(columns_.size()));
      FileColumn& column = columns_.emplace_back(census.column());
      if (has_categories) column.kind = CellKind::text;
      column.is_named = !name.empty();
      column.name = name.empty() ? fmt::format("column{}", columns_.size()) : name;
    }
    if (rows_ == 0 || rows_ > most_rows)
      throw InputError("{}: it has {} rows, and must have 1 to {}", table.name, rows_, most_rows);
    line_ = 0;
  }

  bool next() override { return line_++ < rows_; }
  std::size_t line() const override { return line_; }

  bool numbers(std::span<const std::size_t> columns, double* out) override {
    bool is_complete = true;
    for (const std::size_t column : columns) is_complete &= !std::isnan(*out++ = number_in(column));
    return is_complete;
  }

  std::string_view text(std::size_t column) override { return cell(column); }

  std::vector<DataFile> finish() override {
    if (table_.storage) return {table_.file};
    Sha256 contents;
    const auto add = [&](const std::string& text) { contents.add(toml_string(text)); };
    for (const auto& [name, cells, has_categories] : table_.columns) {
      add(name);
      cells.index() == 0 ? void(contents.add(std::as_bytes(std::get<0>(cells))))
                         : void(std::ranges::for_each(std::get<1>(cells), add));
    }
    return {{.path = table_.name, .sha256 = contents.finish()}};
  }

 private:
  std::string_view cell(std::size_t column) {
    const auto& cells = table_.columns[column].cells;
    if (const auto* numbers = std::get_if<0>(&cells))
      text_ = fmt::format("{}", (*numbers)[line_ - 1]);
    const std::string_view it = cells.index() == 0 ? text_ : trimmed(std::get<1>(cells)[line_ - 1]);
    return (is_missing(it) && it != "NA") || std::ranges::count(missing_text_, it) > 0 ? "" : it;
  }

  double number_in(std::size_t column) {
    const auto* numbers = std::get_if<0>(&table_.columns[column].cells);
    if (numbers != nullptr && !std::isinf((*numbers)[line_ - 1])) return (*numbers)[line_ - 1];
    const std::string_view it = cell(column);
    if (is_missing_number(it)) return NAN;
    const double value = parse_number(it, '.').value_or(parse_censored(it, '.').value_or(NAN));
    if (std::isfinite(value)) return value;
    throw InputError("{}: {} in column {} is not a finite number", place(), in_quotes(it),
                     in_quotes(columns_[column].name));
  }

  MemoryTable table_;
  std::vector<std::string> missing_text_;
  std::size_t rows_ = 0, line_ = 0;
  std::string text_;
};

}  // namespace

std::unique_ptr<RowReader> open_memory(const MemoryTable& table, const ReadOptions& options) {
  return std::make_unique<MemoryReader>(table, options);
}

}  // namespace nnrun
