#include "data/memory_table.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "base/sha256.hpp"
#include "data/limits.hpp"

namespace nnrun {
namespace {

using Column = MemoryTable::Column;

std::size_t rows_of(const Column& column) {
  return std::visit([](const auto& all) { return all.size(); }, column.cells);
}

std::string_view text_at(const Column& column, std::size_t row, std::string& room) {
  if (const auto* numbers = std::get_if<0>(&column.cells))
    return room = fmt::format("{}", (*numbers)[row]);
  if (const auto* texts = std::get_if<1>(&column.cells)) return (*texts)[row];
  return std::get<2>(column.cells).at(row, room);
}

/// Hashes many small pieces as a few large ones.
class Digest {
 public:
  void add(std::string_view bytes) {
    held_ += bytes;
    if (held_.size() < 1 << 16) return;
    hash_.add(held_);
    held_.clear();
  }
  void add_text(std::string_view text) {
    add(text);
    add({"\0", 1});
  }
  void add_elements(const MemoryArray& array, const char* first, std::size_t axis) {
    const std::size_t count = array.shape[axis], size = array.element_size;
    const bool is_last = axis + 1 == array.shape.size();
    if (is_last && std::cmp_equal(array.strides[axis], size)) return add({first, count * size});
    for (std::size_t index = 0; index < count; ++index, first += array.strides[axis])
      is_last ? add({first, size}) : add_elements(array, first, axis + 1);
  }
  std::string finish() { return hash_.add(held_).finish(); }

 private:
  Sha256 hash_;
  std::string held_;
};

class MemoryReader : public RowReader {
 public:
  MemoryReader(const MemoryTable& table, const ReadOptions& options)
      : table_(table), missing_text_(*options.settings.table.missing_text) {
    constexpr std::size_t rows_in_sample = 1000;
    origin_ = {.file = table.name, .has_lines = false};
    has_header_ = true;
    for (const Column& given : table.columns) {
      const std::string& name = given.name;
      const std::size_t rows = rows_of(given);
      if (columns_.empty()) rows_ = rows;
      if (rows != rows_) {
        throw InputError("{}: column {} has {} rows, and the first has {}", table.name,
                         in_quotes(name), rows, rows_);
      }
      CellCensus census;
      for (line_ = 1; line_ <= std::min(rows, rows_in_sample); ++line_)
        census.add(cell(columns_.size()));
      FileColumn& column = columns_.emplace_back(census.column());
      if (given.has_categories) column.kind = CellKind::text;
      column.is_target = given.is_target;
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
    return {{.path = table_.name, .sha256 = digest_of(table_)}};
  }

 private:
  std::string_view cell(std::size_t column) {
    const std::string_view it = trimmed(text_at(table_.columns[column], line_ - 1, text_));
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

std::size_t MemoryTable::rows() const {
  return !arrays.empty() ? arrays[0].shape[0] : columns.empty() ? 0 : rows_of(columns[0]);
}

std::string digest_of(const MemoryTable& table) {
  Digest digest;
  std::string room;
  for (const Column& column : table.columns) {
    digest.add_text(column.name);
    const auto* numbers = std::get_if<0>(&column.cells);
    for (std::size_t row = 0, rows = rows_of(column); row < rows; ++row) {
      numbers ? digest.add({reinterpret_cast<const char*>(&(*numbers)[row]), sizeof(double)})
              : digest.add_text(text_at(column, row, room));
    }
  }
  for (const MemoryArray& array : table.arrays) {
    for (const std::size_t extent : array.shape) digest.add_text(std::to_string(extent));
    for (const std::string& label : array.labels) digest.add_text(label);
    if (array.labels.empty()) digest.add_elements(array, array.first, 0);
  }
  return digest.finish();
}

std::unique_ptr<RowReader> open_memory(const MemoryTable& table, const ReadOptions& options) {
  return std::make_unique<MemoryReader>(table, options);
}

}  // namespace nnrun
