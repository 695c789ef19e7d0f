#include "run/provenance.hpp"

#include <algorithm>

namespace nnrun {

RowOrigin origin_of_test_row(const Dataset& data, size_t row) {
  const size_t in_table = data.test_rows[row];
  return {data.places.origin_of(in_table).file, data.places.number_in_file(in_table)};
}

std::string label_of(const Plan& plan, size_t index) {
  const std::vector<std::string>& labels = plan.data().schema.labels;
  return index < labels.size() ? labels[index]
                               : plan.data().unseen_labels.at(index - labels.size());
}

bool has_several_test_files(const DataSettings& keys, std::span<const DataFile> all) {
  const auto& sources = keys.test->sources.empty() ? *keys.train : keys.test->sources;
  const auto files = std::ranges::count(
      all, keys.test->sources.empty() ? "data.train" : "data.test", &DataFile::key);
  // The inputs and the targets of one source may have a file each.
  return files > (sources.size() == 1 && sources[0].x != sources[0].y ? 2 : 1);
}

}  // namespace nnrun
