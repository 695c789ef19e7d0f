#pragma once

#include <cmath>
#include <sstream>

#include "config/job.hpp"
#include "data/memory_table.hpp"

namespace nnrun {

/// A table in memory, with a text column, a missing number and sequences of several lengths.
class SampleTable {
 public:
  explicit SampleTable(int rows = 240) {
    for (int row = 0; row < rows; ++row) {
      a.push_back(row * 37 % 101 / 16.0 - 3);
      b.push_back(row == 7 ? NAN : row * 11 % 23 / 4.0);
      y.push_back(a.back() * a.back() + row % 3);
      kind.emplace_back(row % 3 == 0 ? "low" : "high");
      run.push_back(std::floor(std::sqrt(row + 9)));
    }
  }

  /// `keys` are as `--set` takes them, with blanks between.
  Job job(const std::string& keys) const {
    const MemoryTable table{{{"a", a}, {"b", b}, {"kind", kind}, {"run", run}, {"y", y}}};
    return job_on({.key = "data.train", .memory = std::make_shared<MemoryTable>(table)}, keys);
  }

  static Job job_on(const Override& source, const std::string& keys) {
    std::vector<Override> all{source, {"data.targets", "y"}, {"data.inputs", "a,b,kind"}};
    std::istringstream words(keys);
    for (std::string word; words >> word;) all.push_back(parse_override(word));
    return make_job(all);
  }

  std::vector<double> a, b, y, run;
  std::vector<std::string> kind;
};

}  // namespace nnrun
