#pragma once

#include <cmath>

#include "config/data/dataset.hpp"
#include "data/times.hpp"
#include "io/readers/sources.hpp"
#include "nnrun/math.h"
#include "unit/config/scratch_test.hpp"

namespace nnrun {

using Numbers = std::vector<double>;

inline Dataset load_dataset(Job& job, const TargetRanges& ranges) {
  return PreparedData(job, read_sources, ranges).encode(job);
}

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

inline std::optional<double> parse_time(std::string_view text, DateOrder order) {
  const auto time = scan_time(text);
  if (!time) return std::nullopt;
  return time->seconds + (time->date ? time->date.seconds(order).value_or(NAN) : 0);
}

/// A header, and a line for each row from 0.
inline std::string csv(std::string_view header, int rows, const auto& line_of) {
  std::string text = std::string(header) + "\n";
  for (int row = 0; row < rows; ++row) text += line_of(row) + "\n";
  return text;
}

/// Between -1 and 1, and another for each pair of arguments.
inline double noise(int row, int column = 0) { return nnrun_random(7, row, column) * 0x1p-31; }

inline Strings input_names(const Dataset& data) {
  Strings names;
  for (const InputColumn& input : data.schema.inputs) names.push_back(input.name);
  return names;
}

/// The targets of a split's own rows.
inline Numbers scored(const Split& split) {
  Numbers values = split.measured;
  std::erase_if(values, [](double value) { return std::isnan(value); });
  return values;
}

/// All the rows of a query, and what was said of them.
struct Asked : Query {
  explicit Asked(const QueryRows& loaded) : Query(loaded.all()), diagnostics(loaded.diagnostics) {}

  Diagnostics diagnostics;
};

inline Asked ask(const Schema& schema, std::string_view text, const Renames& renames = {}) {
  std::ofstream("q") << text;
  return Asked(load_query(schema, {.file = "q", .columns = renames}));
}

inline testing::AssertionResult notes(const Diagnostics& diagnostics, std::string_view part) {
  std::string all;
  for (const std::string& note : diagnostics.notes) all += note + "\n";
  return contains(all, part);
}

inline testing::AssertionResult warns(const Diagnostics& diagnostics, std::string_view part) {
  std::string all;
  for (const std::string& warning : diagnostics.warnings) all += warning + "\n";
  return contains(all, part);
}

}  // namespace nnrun
