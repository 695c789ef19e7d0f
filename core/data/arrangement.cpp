#include "data/arrangement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "data/huge_pages.hpp"
#include "data/sequence_targets.hpp"
#include "data/tally.hpp"

namespace nnrun {
namespace {

void place_row(std::size_t row, Arrangement& arrangement) {
  const auto part = static_cast<std::size_t>(arrangement.parts[row]);
  arrangement.places[row] = static_cast<std::uint32_t>(arrangement.sizes.at(part)++);
}

/// A sequence ends wherever the next row is in another split.
void place_sequences(const Timeline& timeline, Arrangement& arrangement) {
  const auto part_at = [&](std::size_t place) {
    return arrangement.parts[timeline.order()[place]];
  };
  std::vector<Sequence> runs;
  for (const Sequence stretch : timeline.stretches()) {
    append_runs(
        stretch, [&](std::size_t a, std::size_t b) { return part_at(a) == part_at(b); }, runs);
  }
  for (const Sequence run : runs) {
    if (part_at(run.first) == Part::none) continue;
    const auto part = static_cast<std::size_t>(part_at(run.first));
    arrangement.sequences.at(part).push_back({arrangement.sizes.at(part), run.length});
    for (const std::uint32_t row : timeline.rows_of(run)) place_row(row, arrangement);
  }
}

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

/// Returns the longest step that is no gap.
double cut_at_gaps(const RawData& data, Setting<double>& max_gap, Timeline& timeline,
                   Remarks& remarks) {
  if (data.roles.time.empty()) return 0;
  max_gap.choose(timeline.default_max_gap(data.train_end));
  if (*max_gap == 0) max_gap.rule_out("no sequence has two steps");
  timeline.cut_at_gaps(*max_gap);
  timeline.report_gaps(data.places, remarks);
  return *max_gap;
}

}  // namespace

Arrangement arrange_rows(RawData& data, Job& job, Remarks& remarks) {
  Arrangement arrangement;
  std::optional<Timeline> timeline;
  if (needs_sequences(job)) {
    timeline.emplace(data.steps, data.places);
    const SequenceRule rule{cut_at_gaps(data, job.data.max_gap, *timeline, remarks),
                            *job.model.readout != Readout::step};
    if (rule.one_answer) gather_sequence_targets(data, *timeline, remarks);
    if (job.is_sequential()) arrangement.rule = rule;
  }
  arrangement.parts = partition_rows(data, timeline ? &*timeline : nullptr, job, remarks);
  reserve_huge_pages(arrangement.places, data.rows());
  arrangement.places.resize(data.rows());
  if (timeline && arrangement.rule) {
    place_sequences(*timeline, arrangement);
    remarks.notes.push_back(describe_sequences(arrangement));
  } else {
    for (std::size_t row = 0; row < data.rows(); ++row) place_row(row, arrangement);
  }
  return arrangement;
}

}  // namespace nnrun
