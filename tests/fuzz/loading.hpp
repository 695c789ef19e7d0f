#pragma once

#include <cmath>

#include "config/data/dataset.hpp"
#include "fuzzing.hpp"
#include "io/readers/sources.hpp"

namespace nnrun {

inline void require_finite(const Matrix& inputs) {
  for (std::size_t row = 0; row < inputs.rows(); ++row) {
    for (std::size_t column = 0; column < inputs.columns(); ++column)
      require(std::isfinite(inputs.at(row, column)), "an input is not finite");
  }
}

/// Reads the job's data for training, and `file` for `predict`.
inline void load_as_data(Job job, const std::string& file) {
  is_accepted([&] {
    const Dataset data = PreparedData(job, read_sources).encode(job);
    for (const Split* split : {&data.train, &data.validation, &data.test})
      require_finite(split->inputs);
    require_finite(load_query(data.schema, {file}, {*job.precision}, job.data.table).all().inputs);
  });
}

}  // namespace nnrun
