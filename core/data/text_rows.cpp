#include "data/text_rows.hpp"

#include <algorithm>

#include "base/serialization.hpp"

namespace nnrun {

constexpr std::size_t rows_in_a_text_batch = 4096;

void TextRows::add(RowReader& reader) {
  for (std::size_t i = 0; i < columns_.size(); ++i)
    latest_[i].emplace_back(reader.text(columns_[i].position));
  if (!has_columns() || latest_[0].size() < rows_in_a_text_batch) return;
  const std::string bytes = serialized(std::exchange(latest_, Cells(columns_.size())));
  const auto place =
      spill_ != nullptr ? spill_->put(std::as_bytes(std::span(bytes))) : std::nullopt;
  batches_.push_back({bytes.size(), place, place ? "" : bytes});
}

TextRows::Cells TextRows::cells_of(std::size_t batch) const {
  if (batch == batches_.size()) return latest_;
  auto [size, spilled_at, bytes] = batches_[batch];
  bytes.resize(size);
  if (spilled_at) spill_->get(*spilled_at, std::as_writable_bytes(std::span(bytes)));
  return deserialized<Cells>(std::move(bytes));
}

std::vector<TextColumn> TextRows::take(Sequence rows) const {
  std::vector<TextColumn> taken;
  for (const NamedColumn& column : columns_)
    taken.emplace_back(TextColumn{column.name}).cells.reserve(rows.length);
  for (std::size_t row = rows.first; has_columns() && row < rows.end();) {
    Cells cells = cells_of(row / rows_in_a_text_batch);
    const std::size_t first = row % rows_in_a_text_batch;
    const std::size_t count = std::min(rows.end() - row, rows_in_a_text_batch - first);
    for (std::size_t i = 0; i < taken.size(); ++i)
      std::ranges::move(std::span(cells[i]).subspan(first, count),
                        std::back_inserter(taken[i].cells));
    row += count;
  }
  return taken;
}

}  // namespace nnrun
