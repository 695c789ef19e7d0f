#include "data/arrangement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "data/huge_pages.hpp"
#include "data/tally.hpp"

namespace nnrun {
namespace {

class SequencePlacer {
 public:
  SequencePlacer(const Timeline& timeline, const DataSettings& settings, Arrangement& arrangement)
      : timeline_(timeline), needs_(settings.needs), arrangement_(arrangement) {}

  void place(Sequence run) {
    if (needs_.has_one_prediction) {
      const Part part = part_at(run.last());
      for (const std::uint32_t row : timeline_.rows_of(run)) arrangement_.parts[row] = part;
    }
    std::vector<Sequence> pieces;
    append_runs(
        run, [&](std::size_t a, std::size_t b) { return part_at(a) == part_at(b); }, pieces);
    std::array<Sequence, 3> spans{};
    for (const Sequence piece : pieces) {
      const Part part = part_at(piece.first);
      if (part == Part::train) add_sequence(piece, part, piece.end());
      Sequence& span = spans.at(static_cast<std::size_t>(part));
      if (span.length == 0) span.first = piece.first;
      span.length = piece.end() - span.first;
    }
    for (const Part part : {Part::validation, Part::test}) {
      const Sequence own = spans.at(static_cast<std::size_t>(part));
      if (own.length > 0) add_sequence(with_context(own, run, part), part, own.end());
    }
  }

 private:
  Part part_at(std::size_t place) const { return arrangement_.parts[timeline_.order()[place]]; }

  Sequence with_context(Sequence own, Sequence run, Part part) const {
    // Validation runs in every epoch, and a state has long forgotten what lies further back.
    constexpr std::size_t longest_memory = 4096;
    std::size_t past = std::min(needs_.past, own.first - run.first);
    if (part == Part::validation && needs_.has_state)
      past = std::min(past, std::max(longest_memory, own.length));
    return {own.first - past, past + own.length + std::min(needs_.future, run.end() - own.end())};
  }

  void add_sequence(Sequence steps, Part part, std::size_t own_end) {
    const auto split = static_cast<std::size_t>(part);
    std::size_t& size = arrangement_.sizes.at(split);
    const std::size_t first = size;
    std::size_t in_order = steps.first;
    timeline_.for_each_step(steps, [&](std::uint32_t row, bool is_bridge) {
      const auto place = static_cast<std::uint32_t>(size++);
      const bool is_past = !is_bridge && in_order++ < own_end;
      if (!is_bridge && arrangement_.parts[row] == part) {
        arrangement_.places[row] = place;
        return;
      }
      arrangement_.repeats.at(split).push_back({place, row, is_past && needs_.has_state});
      arrangement_.validation_has_context |= !is_bridge && part == Part::validation;
    });
    arrangement_.sequences.at(split).push_back({first, size - first});
  }

  const Timeline& timeline_;
  RowNeeds needs_;
  Arrangement& arrangement_;
};

std::string describe_sequences(const Arrangement& arrangement) {
  std::size_t shortest = SIZE_MAX, longest = 0;
  for (const Sequence sequence : arrangement.sequences | std::views::join) {
    shortest = std::min(shortest, sequence.length);
    longest = std::max(longest, sequence.length);
  }
  const auto& [train, validation, test] = arrangement.sequences;
  return fmt::format("{} training, {} validation and {} of {}{}", train.size(), validation.size(),
                     counted(test.size(), "test sequence"),
                     shortest < longest ? fmt::format("{} to ", shortest) : "",
                     counted(longest, "step"));
}

}  // namespace

std::vector<std::uint32_t> Arrangement::rows_of(Part part) const {
  const auto split = static_cast<std::size_t>(part);
  std::vector<std::uint32_t> rows(sizes.at(split));
  for (std::uint32_t row = 0; row < parts.size(); ++row) {
    if (parts[row] == part) rows[places[row]] = row;
  }
  for (const Repeat& repeat : repeats.at(split)) rows[repeat.place] = repeat.row;
  return rows;
}

Arrangement arrange_rows(const Table& table, std::vector<Part> parts, const Timeline* timeline,
                         const DataSettings& settings, Diagnostics& diagnostics) {
  Arrangement arrangement{std::move(parts)};
  reserve_huge_pages(arrangement.places, table.rows());
  arrangement.places.resize(table.rows());
  const bool is_sequential = settings.needs.is_sequential && timeline != nullptr;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    Part& part = arrangement.parts[row];
    if (!(is_sequential ? table.steps.usable[row] : table.is_scored(row))) part = Part::none;
    if (is_sequential || part == Part::none) continue;
    arrangement.places[row] =
        static_cast<std::uint32_t>(arrangement.sizes.at(static_cast<std::size_t>(part))++);
  }
  if (!is_sequential) return arrangement;
  SequencePlacer placer(*timeline, settings, arrangement);
  for (const Sequence stretch : timeline->stretches()) {
    for (const Sequence run : timeline->usable_runs(stretch)) placer.place(run);
  }
  diagnostics.notes.push_back(describe_sequences(arrangement));
  return arrangement;
}

}  // namespace nnrun
