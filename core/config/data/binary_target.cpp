#include "config/data/binary_target.hpp"

#include <algorithm>
#include <cmath>

#include "base/named.hpp"
#include "config/optimizer_keys.hpp"
#include "data/cells.hpp"

namespace nnrun {
namespace {

/// Whether the job has a key that only a regression takes.
bool asks_for_numbers(Job& job) {
  const Loss* loss = find_named(all_losses(), *job.train.loss);
  const auto gives_one_number = [](const LayerSettings& it) {
    return !it.targets->empty() && *it.size == 1;
  };
  return job.model.output_activation.given() || job.model.bounds.given() ||
         !job.model.feedback->empty() || std::ranges::any_of(job.layers, gives_one_number) ||
         (job.train.loss.given() && loss != nullptr && !loss->for_classes) ||
         asks_for_least_squares(job);
}

bool holds_zeros_and_ones(const Table& table) {
  bool has_zero = false, has_one = false;
  RowStore::Cursor cursor(table.targets.store());
  for (size_t row = 0; row < table.train_end; ++row) {
    const double value = cursor.read(row)[0];
    if (std::isnan(value) || !table.steps.usable[row]) continue;
    if (value != 0 && value != 1) return false;
    (value == 0 ? has_zero : has_one) = true;
  }
  return has_zero && has_one;
}

}  // namespace

void find_binary_target(Table& table, Job& job, Diagnostics& diagnostics) {
  const Setting<Task>& task = job.data.task;
  if (table.has_classes() || table.roles.targets.size() != 1 || job.data.is_format1) return;
  if (task.is_set() ? *task != Task::classification
                    : asks_for_numbers(job) || !holds_zeros_and_ones(table))
    return;
  table.targets.turn_to_text(0);
  table.roles.task = Task::classification;
  if (task.is_set()) return;
  diagnostics.notes.push_back(
      fmt::format("the target {} holds only 0 and 1, so they are classes, unless data.task = "
                  "\"regression\"",
                  in_quotes(table.roles.targets.front().name)));
}

}  // namespace nnrun
