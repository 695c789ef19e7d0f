#pragma once

#include <memory>
#include <string>

#include "data/dataset.hpp"
#include "nn/loss.hpp"
#include "nn/network.hpp"
#include "optim/full_batch/damping.hpp"
#include "optim/optimizers.hpp"
#include "optim/schedule.hpp"

namespace nnrun {

struct Ensemble;

enum class FeedbackMode { closed, open };
enum class StartRule { uniform, nguyen_widrow, lecun };

/// One network to train, with nothing left to choose. Its model depends on nothing else: not on the
/// device, and not on who trains beside it.
struct Spec {
  /// The numbers that the host decides by, or hands to the device in arrays.
  struct Hyperparameters {
    double dropout = 0;
    UpdateSettings update;
    Schedule schedule;
    lm::DampingSettings damping;
    Goals goals;
    int64_t epochs = 0;
    int64_t patience = 0;  ///< 0 is endless
    bool fades = false;    ///< Dropout and weight decay do, by `Schedule::fading_in`
    int64_t validation_stride = 1;

    Hyperparameters in_epoch(int64_t epoch) const;
    /// From 1: the first, every `validation_stride`th up to the schedule's last and all after it,
    /// and those that end nearest to a dip of the rate.
    bool validates_after(int64_t epoch) const;
    bool operator==(const Hyperparameters&) const = default;
  };

  /// The settings that the instructions follow from.
  struct Method {
    const Loss* loss = nullptr;
    double huber_delta = 1;
    const Optimizer* optimizer = nullptr;
    Type type = Type::f32;
    bool is_fast = false;
    int64_t shards = 1;
    int64_t truncate = 0;  ///< Steps; 0 is the whole sequence
    FeedbackMode feedback_mode = FeedbackMode::closed;
    int64_t open_epochs = 0;
    const Loss* validation_loss = nullptr;  ///< Null where it is `loss`
    bool drops_embedding = false;           ///< Whether dropout acts on its values too
    /// After the open epochs, `span_epochs` for each of these: the loop is closed for so many steps
    /// at a time, and then has another warm-up.
    std::vector<int64_t> spans;
    int64_t span_epochs = 0;
    /// Whether the validation rows choose the epoch that is kept, or only score the last.
    bool watches_validation = true;
    /// Whether the outputs are trained `Activation::unflattened`, so that none can die.
    bool unflattens = false;

    /// Those before the loop is closed for good.
    int64_t opening_epochs() const { return open_epochs + std::ssize(spans) * span_epochs; }
    /// How many epochs before this one, which counts from 0, had the same errors to minimize.
    int64_t age_in(int64_t epoch) const;
    /// A warm-up starts every so many steps: 1 is the open loop, and 0 the closed one.
    int64_t feedback_period_in(int64_t epoch, int64_t warmup) const;

    bool operator==(const Method&) const = default;
  };

  /// How the first weights are drawn.
  struct Start {
    StartRule rule = StartRule::uniform;
    double frequency = 0;  ///< Of a periodic embedding
    /// In their place, the weights of one of its members. It has the spec's network.
    std::shared_ptr<const Ensemble> model;
    size_t member = 0;
    /// Of a forecast: inputs x outputs and then the biases, for the output layer's linear part.
    std::shared_ptr<const std::vector<double>> linear;
  };

  std::shared_ptr<const Dataset> data;
  std::shared_ptr<const Network> network;
  Method method;
  int64_t batch = 0;  ///< At most `examples()`, which is what a full-batch optimizer takes
  Hyperparameters hyperparameters;
  uint64_t seed = 0;
  Start start;
  std::string target;  ///< Empty unless each target has its own members

  /// What batches are made of: training rows, or for a network that takes sequences their windows.
  int64_t examples() const {
    return network->takes_sequences() ? std::ssize(data->windows)
                                      : static_cast<int64_t>(data->train.rows);
  }
  /// About how many multiply-adds all its epochs take, in f32. Budgets are counted in this.
  double work() const;
};

}  // namespace nnrun
