#pragma once

#include <vector>

#include "training/plan.hpp"
#include "training/rows.hpp"
#include "training/workspace.hpp"

namespace nnrun {

/// The forward pass over consecutive parts of the rows, a chunk of bounded size at a time. One
/// program serves all parts, since each costs a GPU a compilation.
struct Evaluation {
  /// The parts are `splits_of` the plan's data, and the program sums their losses too.
  explicit Evaluation(const Plan& plan);
  /// One part, without targets.
  Evaluation(const NetworkOnRows& model, Task task);

  struct Part {
    int64_t rows = 0;
    int64_t first_chunk = 0;
    int64_t end_chunk = 0;
  };

  int64_t output_width;
  int64_t chunk_rows;
  std::vector<Part> parts;
  NamedProgram program;
};

/// Runs an evaluation with the weights that its workspace has at the time.
class Evaluator {
 public:
  Evaluator(Evaluation evaluation, Workspace& workspace);

  /// The sum of a part's weighted losses.
  double loss(size_t part) const;
  /// A part's rows x outputs: scaled targets, or the classes' probabilities.
  std::vector<double> outputs(size_t part) const;

 private:
  Evaluation evaluation_;
  Workspace& workspace_;
  Executable executable_;
};

}  // namespace nnrun
