#pragma once

#include <memory>
#include <string>
#include <vector>

#include "nnrun/nnrun.h"
#include "train/predict.hpp"

namespace nnrun::api {

/// Headings for the caller, and the texts that they point to.
class Headings {
 public:
  void add(std::string name, int32_t role, std::span<const std::string> labels = {});
  const nnrun_heading* data() const { return headings_.data(); }
  size_t size() const { return headings_.size(); }

 private:
  struct Texts {
    std::string name;
    std::vector<std::string> labels;
    std::vector<const char*> pointers;
  };

  std::vector<nnrun_heading> headings_;
  std::vector<std::unique_ptr<Texts>> texts_;
};

/// A table for the caller, put together from pieces.
class ResultTable : public nnrun_table {
 public:
  ResultTable() : nnrun_table{} {}

  /// `delays` are those of all the model's ensembles.
  void add(Prediction piece, bool probabilities, std::span<const int64_t> delays);
  /// Points the struct's fields at what has been added.
  static nnrun_table* hand_over(std::unique_ptr<ResultTable> table);

 private:
  void add_derivatives(const Prediction& piece, std::span<const int64_t> delays);

  Headings headings_;
  std::vector<double> values_, derivatives_;
  std::vector<TextColumn> key_cells_;
  std::vector<std::vector<const char*>> key_pointers_;
  std::vector<nnrun_column> keys_;
};

}  // namespace nnrun::api
