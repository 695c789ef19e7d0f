#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "runtime/workspace.hpp"
#include "train/member_mean.hpp"
#include "train/outputs.hpp"
#include "train/plan.hpp"
#include "train/programs/example.hpp"

namespace nnrun {

/// How many numbers all layers give for one row or step.
int64_t layer_values(const Network& network);

/// The forward pass over consecutive parts of the rows, a chunk of bounded size at a time.
struct Evaluation {
  /// The parts are `splits_of` the plan's data.
  explicit Evaluation(const Plan& plan, bool sums_losses = true);
  /// One part, without a loss. The query outlives this. `memory_bytes` are the device's, if known.
  Evaluation(const Ensemble& trained, const Query& query, uint64_t memory_bytes = 0);

  /// One program. Rows need only one, since each costs a GPU a compilation. Sequences have one for
  /// each part and each of its `LengthBuckets`, so that few are padded to another's length.
  struct Pass {
    int64_t chunk_size = 0;  ///< In examples
    /// The device adds the losses of this many examples, and the host adds those sums in order. So
    /// no bit depends on the size of a chunk.
    int64_t group = 1;
    int64_t chunks = 0;
    Padding padding;
    NamedProgram program{false};
    std::string prefix;  ///< Of its own arrays' names
  };

  /// What one member has of a part.
  struct Rows {
    int64_t count = 0;
    std::span<const Sequence> sequences;  ///< Empty if its examples are rows
    int64_t examples = 0;
    int64_t first_example = 0;  ///< Among its fold's
  };

  /// Examples of a part that one pass takes.
  struct Bucket {
    size_t pass = 0;
    int64_t first_chunk = 0;
    int64_t end_chunk = 0;
    /// For each of the part's `rows`, ascending. Empty where the part has no other bucket.
    std::vector<std::vector<int64_t>> examples;

    std::span<const int64_t> of(int64_t member) const {
      return examples[examples.size() > 1 ? member : 0];
    }
    int64_t example_at(int64_t place, int64_t member) const {
      return examples.empty() ? place : of(member)[place];
    }
    /// How many of its examples come before this one of the part's.
    int64_t places_before(int64_t example, int64_t member) const {
      return examples.empty() ? example
                              : std::ranges::lower_bound(of(member), example) - of(member).begin();
    }
  };

  struct Part {
    std::vector<Rows> rows;       ///< For each member, or without folds one for all
    std::vector<Bucket> buckets;  ///< The shortest first

    const Rows& of(int64_t member) const { return rows[rows.size() > 1 ? member : 0]; }
  };

  /// How many of a pass's examples the host scores at a time.
  int64_t block_size(const Pass& pass, int64_t members) const;

  NetworkOnRows model;
  std::vector<Pass> passes;
  std::vector<Part> parts;
};

/// Runs an evaluation with the weights that its workspace has at the time. Feedback is closed in a
/// free run, and open for predictions one step ahead.
class Evaluator {
 public:
  Evaluator(Evaluation evaluation, Workspace& workspace);

  /// Queues all chunks of a part, and reads nothing back.
  void run(size_t part) const;
  /// For each member, the sum of a part's weighted losses. Devices that share rows share this.
  std::vector<double> losses(size_t part, FeedbackMode mode = FeedbackMode::closed) const;
  /// A part's rows x outputs: scaled targets, or the classes' probabilities. A sequence's one
  /// prediction stands in its last row.
  std::vector<double> outputs(size_t part, FeedbackMode mode = FeedbackMode::closed,
                              int64_t member = 0) const {
    return std::move(outputs_of({&member, 1}, part, mode).front());
  }
  /// The same for several members, at the cost of one.
  std::vector<std::vector<double>> outputs_of(std::span<const int64_t> members, size_t part,
                                              FeedbackMode mode) const;
  /// For one block of rows after another, shows the outputs of each of an ensemble's members and
  /// then their mean or median. It replaces the weights. With feedback each member runs on its own
  /// outputs.
  void for_each_block(std::span<const std::vector<double>> members, bool takes_median, size_t part,
                      FeedbackMode mode,
                      const std::function<void(size_t member, const OutputBlock&)>& visit_member,
                      const std::function<void(const OutputBlock&)>& visit_mean) const;

 private:
  void set_mode(FeedbackMode mode) const;
  /// For each member, the loss of each group of a bucket's places.
  std::vector<std::vector<double>> losses_in(const Evaluation::Bucket& bucket) const;
  /// For each member, the rows of those that it has of a part's examples [first, end).
  /// `chunks_on_device`, by pass, spare running one again.
  std::vector<std::vector<double>> read_outputs(const Evaluation::Part& part, int64_t first,
                                                int64_t end, std::span<const int64_t> members,
                                                std::map<size_t, int64_t>& chunks_on_device) const;
  /// Copies places of the chunk that ran last into `outputs`, which begin at `first_row`.
  void read_places(const Evaluation::Part& part, const Evaluation::Bucket& bucket, int64_t member,
                   int64_t place, int64_t end_place, size_t first_row,
                   std::span<double> outputs) const;

  Evaluation evaluation_;
  Workspace& workspace_;
  std::vector<Routine> executables_;
};

}  // namespace nnrun
