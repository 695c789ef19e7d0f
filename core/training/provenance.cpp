#include "training/provenance.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace nnrun {

RowOrigin origin_of(const Plan& /*plan*/, const Split& /*split*/, size_t row) {
  return {"", row + 1};
}

std::string label_of(const Plan& plan, size_t index) {
  const std::vector<std::string>& labels = plan.data.schema.labels;
  return index < labels.size() ? labels[index]
                               : fmt::format("unseen class {}", index - labels.size() + 1);
}

bool has_several_test_files(const Plan& plan) {
  const auto files_of = [&](std::string_view key) {
    return std::ranges::count(plan.data.files, key, &DataFile::key);
  };
  return files_of(files_of("data.test") > 0 ? "data.test" : "data.train") > 1;
}

}  // namespace nnrun
