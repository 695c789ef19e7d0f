#include "data/reader.hpp"

#include <algorithm>

namespace nnrun {

std::vector<std::size_t> doubtful_columns(const RowReader& reader,
                                          std::span<const std::size_t> used) {
  std::vector<std::size_t> doubtful;
  for (const std::size_t column : used) {
    if (reader.columns()[column].shows_decimal) return {};
    if (reader.columns()[column].doubt) doubtful.push_back(column);
  }
  return doubtful;
}

std::string describe_doubt(const RowReader& reader, std::size_t column, std::string_view why) {
  const DecimalDoubt& doubt = *reader.columns()[column].doubt;
  return fmt::format("{}: {} in column {} is read as {}, but may be {}{}; {}",
                     reader.origin().place(doubt.line), in_quotes(doubt.cell),
                     in_quotes(reader.columns()[column].name), doubt.taken.first, doubt.other.first,
                     why, decimal_remedy);
}

void CellCensus::add(std::string_view cell) {
  const CellKind kind = kind_of(cell);
  ++kinds_[static_cast<int>(kind)];
  censored_ += kind == CellKind::text && is_censored(cell);
  clocks_ += kind == CellKind::date && cell.find(':') <= 2;
  const std::size_t digits = std::min(cell.find_first_not_of("0123456789"), cell.size());
  unix_times_ += kind == CellKind::number && digits >= 9 && digits <= 13;
}

FileColumn CellCensus::column() const {
  auto [missing, numbers, dates, texts] = kinds_;
  // Without a plain number beside them, "<20" and ">60" are categories.
  const std::size_t limits = numbers > 0 ? censored_ : 0;
  numbers += limits;
  texts -= limits;
  const std::size_t filled = numbers + dates + texts;
  const CellKind kind = filled == 0                            ? CellKind::missing
                        : numbers >= dates && numbers >= texts ? CellKind::number
                        : dates >= texts                       ? CellKind::date
                                                               : CellKind::text;
  return {.kind = kind,
          .is_nearly_empty = missing > 20 * filled,
          .is_time_of_day = 2 * clocks_ > dates,
          .is_like_unix_time = filled > 0 && unix_times_ == filled};
}

}  // namespace nnrun
