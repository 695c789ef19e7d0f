#include "config/data/job_reader.hpp"

#include <algorithm>
#include <charconv>

#include "data/views/source_views.hpp"

namespace nnrun {
namespace {

void append_refs(ColumnRefs& all, const ColumnRefs& more) {
  for (const ColumnRef& ref : more) {
    all.push_back(ref);
    // A name of digits may be a column's number.
    std::size_t number = 0;
    const char* end = ref.name.data() + ref.name.size();
    if (std::from_chars(ref.name.data(), end, number).ptr == end && number > 0)
      all.push_back({.number = number});
  }
}

}  // namespace

SourceReader reader_for(const Job& job, const SourceReader& read) {
  const DataSettings& data = job.data;
  FrameRequest request{.time = *data.time,
                       .uses_the_rest = !data.inputs.is_set() && !job.is_custom(),
                       .date_order = *data.table.date_order,
                       .resampling = *data.resample,
                       .missing_codes = *data.missing_codes,
                       .finds_codes = data.missing_codes->empty()};
  ColumnRefs targets = *data.targets;
  for (const LayerSettings& layer : job.layers) append_refs(targets, *layer.targets);
  append_refs(request.used, targets);
  append_refs(request.used, *data.inputs);
  append_refs(request.used, *data.known_ahead);
  for (const auto& entry : data.resample->aggregates) request.used.push_back({entry.first});
  for (const NamedInput& input : job.inputs) append_refs(request.used, *input.columns);
  for (const auto* key : {&data.sample_weight, &data.group, &data.sequence}) {
    if (key->is_set()) append_refs(request.used, {**key});
  }
  for (const auto* key : {&data.group, &data.sequence}) {
    if (!key->is_set()) continue;
    request.series = {**key};
    append_refs(request.text, request.series);
  }
  append_refs(request.text, *data.categorical);
  if (*data.task == Task::classification || *job.train.loss == "cross_entropy")
    append_refs(request.text, targets);
  append_refs(request.ignored, *data.ignore);

  std::vector<std::string> names = data.other_targets;
  for (const ColumnRef& target : targets) names.push_back(target.name);
  if (names.size() < 2 || std::ranges::count(names, "") > 0) names.clear();
  return with_views(read, std::move(request), std::move(names));
}

}  // namespace nnrun
