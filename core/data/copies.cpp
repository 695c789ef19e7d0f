#include "data/copies.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "base/in_pieces.hpp"
#include "data/huge_pages.hpp"

namespace nnrun {
namespace {

std::uint64_t mixed(std::uint64_t hash, double value) {
  hash = (hash ^ std::bit_cast<std::uint64_t>(value)) * 0x9E3779B97F4A7C15;
  return (hash ^ hash >> 32) * 0xD6E8FEB86659FD93 + 1;
}

/// A file without the time column would otherwise have no row in common with one that has it.
std::span<const double> whole_times(const Table& table) {
  const std::span<const double> times = table.steps.times;
  const auto lacks_times = [&](Sequence file) {
    return file.length > 0 && std::ranges::all_of(times.subspan(file.first, file.length),
                                                  [](double time) { return std::isnan(time); });
  };
  return times.empty() || std::ranges::any_of(table.places.files(), lacks_times) ? times.first(0)
                                                                                 : times;
}

std::vector<std::uint64_t> hashes_of(const Table& table) {
  std::vector<std::uint64_t> hashes;
  reserve_huge_pages(hashes, table.rows());
  hashes.resize(table.rows());
  const std::span<const double> times = whole_times(table);
  for (std::size_t row = 0; row < times.size(); ++row) hashes[row] = mixed(0, times[row]);
  in_pieces(table.rows(), 1 << 16, [&](std::size_t first, std::size_t count) {
    for (const RawColumns* columns : {&table.inputs, &table.targets}) {
      RowStore::Cursor(columns->store())
          .for_each_piece(first, first + count, [&](RowStore::Rows rows) {
            // Down the rows, whose chains don't wait for each other.
            for (std::size_t column = 0; column < rows.width; ++column) {
              for (std::size_t i = 0; i < rows.count; ++i)
                hashes[rows.first + i] = mixed(hashes[rows.first + i], rows[i][column]);
            }
          });
    }
  });
  return hashes;
}

/// The chance that two of the values are equal.
double chance_of_a_tie(std::vector<std::uint64_t>& values) {
  std::ranges::sort(values);
  double ties = 0;
  for (std::size_t i = 1, run = 0; i < values.size(); ++i) {
    run = values[i] == values[i - 1] ? run + 1 : 0;
    ties += static_cast<double>(run);
  }
  const auto count = static_cast<double>(values.size());
  return 2 * ties / (count * (count - 1));
}

/// Whether a row would be expected to have a twin if the columns were independent.
bool repeats_by_chance(const Table& table, std::size_t scored) {
  const std::size_t width = table.inputs.store().width() + table.targets.store().width();
  const std::size_t wanted = std::clamp<std::size_t>((4 << 20) / width, 2, 4096);
  std::vector<std::size_t> sample;
  for (std::size_t row = 0, seen = 0; row < table.rows(); ++row) {
    if (table.is_scored(row) && seen++ * wanted >= sample.size() * scored) sample.push_back(row);
  }
  std::vector<std::vector<std::uint64_t>> columns(width + 1);
  const std::span<const double> times = whole_times(table);
  RowStore::Cursor inputs(table.inputs.store()), targets(table.targets.store());
  for (const std::size_t row : sample) {
    auto column = columns.begin();
    column++->push_back(std::bit_cast<std::uint64_t>(times.empty() ? 0 : times[row]));
    for (RowStore::Cursor* cursor : {&inputs, &targets}) {
      for (const double value : cursor->read(row))
        column++->push_back(std::bit_cast<std::uint64_t>(value));
    }
  }
  auto twins = static_cast<double>(scored);
  for (std::size_t i = 0; i < columns.size() && twins >= 0.5; ++i)
    twins *= chance_of_a_tie(columns[i]);
  return twins >= 0.5;
}

}  // namespace

std::vector<std::uint32_t> find_originals(const Table& table, Presence replicates) {
  if (replicates == Presence::present) return {};
  constexpr std::uint32_t vacant = UINT32_MAX;
  constexpr std::size_t rows_ahead = 16;
  const std::vector<std::uint64_t> hashes = hashes_of(table);
  const std::size_t size = std::bit_ceil(hashes.size() * 3 / 2 + 2);
  const int shift = std::countl_zero(size - 1);
  std::vector<std::uint32_t> slots, originals;
  reserve_huge_pages(slots, size);
  slots.assign(size, vacant);
  // A slot holds a row, and in the bits that this leaves free some more of its hash.
  const auto row_mask = static_cast<std::uint32_t>(std::bit_ceil(hashes.size() + 1) - 1);
  std::size_t scored = 0;
  for (std::uint32_t row = 0; row < hashes.size(); ++row) {
    if (row + rows_ahead < hashes.size())
      __builtin_prefetch(&slots[hashes[row + rows_ahead] >> shift]);
    if (!table.is_scored(row)) continue;
    ++scored;
    const std::uint32_t tag = static_cast<std::uint32_t>(hashes[row] >> 8) & ~row_mask;
    std::size_t slot = hashes[row] >> shift;
    while (slots[slot] != vacant &&
           ((slots[slot] & ~row_mask) != tag || hashes[slots[slot] & row_mask] != hashes[row]))
      slot = (slot + 1) & (size - 1);
    if (slots[slot] == vacant) {
      slots[slot] = tag | row;
      continue;
    }
    if (originals.empty()) {
      originals.resize(hashes.size());
      std::iota(originals.begin(), originals.end(), 0);
    }
    originals[row] = slots[slot] & row_mask;
  }
  if (originals.empty() || replicates == Presence::absent) return originals;
  if (repeats_by_chance(table, scored)) return {};

  std::vector<std::uint32_t> counts(originals.size());
  for (const std::uint32_t original : originals) ++counts[original];
  for (std::uint32_t row = 0; row < originals.size(); ++row) {
    const std::size_t count = counts[originals[row]];
    if (count > 2 && 50 * count > scored) originals[row] = row;
  }
  return originals;
}

}  // namespace nnrun
