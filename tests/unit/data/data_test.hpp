#pragma once

#include "data/dataset.hpp"
#include "unit/job/scratch_test.hpp"

namespace nnrun {

using Numbers = std::vector<double>;

class DataTest : public ScratchTest {
 protected:
  /// Trains on the file "t" to predict y, in f64, unless `options` say otherwise.
  static Dataset load(std::string_view bytes, const Strings& options = {},
                      std::optional<TargetRange> range = std::nullopt) {
    write("t", bytes);
    Strings all = {"data.train=t", "data.targets=y", "precision=f64"};
    all.insert(all.end(), options.begin(), options.end());
    Job job = make_job(overrides(all));
    return load_dataset(job, {range});
  }

  /// Unsplit and unscaled.
  static Dataset load_plain(std::string_view bytes, Strings options = {}) {
    options.insert(options.begin(), {"data.validation=0", "data.test=0", "data.scale=none"});
    return load(bytes, options);
  }
};

inline Numbers elements(const Matrix& matrix) {
  Numbers all;
  for (std::size_t i = 0; i < matrix.rows() * matrix.columns(); ++i) {
    all.push_back(matrix.at(i / matrix.columns(), i % matrix.columns()));
  }
  return all;
}

inline std::string npy(std::string_view type, std::string_view shape, const std::string& data,
                       bool fortran = false) {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}\n", type,
                  fortran ? "True" : "False", shape);
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header + data;
}

inline testing::AssertionResult warns(const Remarks& remarks, std::string_view part) {
  std::string all;
  for (const std::string& warning : remarks.warnings) all += warning + "\n";
  return contains(all, part);
}

}  // namespace nnrun
