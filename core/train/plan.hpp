#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/division.hpp"
#include "train/length_buckets.hpp"
#include "train/member_state.hpp"
#include "train/spec.hpp"

namespace nnrun {

/// The sequences of one loop, all padded to the longest.
struct Padding {
  int64_t steps = 1;
  bool is_needed = false;

  Padding() = default;
  explicit Padding(std::span<const Sequence> sequences);
  /// Of one of several buckets.
  explicit Padding(int64_t longest) : steps(longest), is_needed(true) {}
};

/// Members train in one program if they have equal networks and equal keys. They may then differ in
/// their seeds, their hyperparameters and their data, such as folds with scalers of their own.
struct ProgramKey : Spec::Method {
  explicit ProgramKey(const Spec& spec);

  UpdateTerms terms;
  bool has_dropout;
  int64_t batch;  ///< 0 for all examples at once
  int64_t steps;  ///< Of an epoch
  /// The block length of a step's sum over its examples. It is part of the arithmetic version.
  int64_t block;
  Task task;
  std::vector<int64_t> stored_categories;  ///< The schema's
  bool validates, has_row_weights, has_missing_targets;
  /// What a batch's mean divides by then depends on which rows it has, and is left to the device.
  bool sample_weights_vary;
  std::string target;

  bool operator==(const ProgramKey&) const = default;
};

/// One of the datasets of a plan's members. The device holds them one after another.
struct Fold {
  std::shared_ptr<const Dataset> data;
  int64_t first_row = 0, first_sequence = 0;
  int64_t examples = 0;
  double sample_weight = 0;  ///< Of its training examples
};

/// Members with one key, and the sizes that their programs are written for. It doesn't depend on a
/// device.
struct Plan : ProgramKey {
  explicit Plan(std::vector<Spec> specs);

  /// Some of the members, with programs that are the same for each.
  Plan only(std::span<const size_t> indices) const;
  Plan first(size_t count) const;

  int64_t size() const { return std::ssize(members); }
  /// Whether the members differ in their data.
  bool has_folds() const { return folds.size() > 1; }
  /// Whether a batch leaves its longest sequences to run alone.
  bool has_long_sequences() const { return buckets.size() > 1; }
  const Fold& fold_of(const Spec& member) const;
  /// The first member's.
  const Dataset& data() const { return *members.front().data; }

  std::vector<Spec> members;
  const Network& network;
  std::vector<Fold> folds;
  int64_t rows = 0, sequences = 0;  ///< Of all folds, windows included
  int64_t examples = 0;             ///< Of the largest fold
  Padding padding;                  ///< Of the training examples
  LengthBuckets buckets;            ///< Of those, if they are sequences in batches

  // These two size the slabs and chunks, which changes no bit.
  int64_t members_per_device;  ///< The members that may share a device
  double memory_limit = 0;     ///< In MiB; 0 is none
};

/// The key that ended a member, or "" while its spec has more epochs for it.
std::string stop_of(const Spec& spec, const MemberState& state);

/// Who may train. The next round begins when all of these have ended.
struct Round {
  std::vector<int64_t> most_epochs;  ///< By member; 0 keeps it waiting
  double work_to_come = 0;           ///< An estimate for the later rounds

  bool operator==(const Round&) const = default;
  void serialize(auto& archive) { archive(most_epochs, work_to_come); }
};

/// A pure function of what has been trained, so that a resumed session finds its place.
using RoundRule = std::function<Round(std::span<const MemberState>)>;

/// All the members of a session, grouped by their programs.
struct SessionPlan {
  /// Without a rule, all train in one round.
  explicit SessionPlan(std::vector<Spec> specs, RoundRule rule = {});

  /// Empty `states` stand for fresh ones.
  Round round_after(std::span<const MemberState> states) const;
  /// Each plan with those of its members that a fresh session starts with, if any.
  std::vector<Plan> first_round() const;
  /// From 0 to 1, by the members' `work`.
  double share_done(const Round& round, std::span<const MemberState> states) const;
  /// Of all rounds, as far as this one can tell.
  double expected_work(const Round& round) const;

  size_t members() const { return places.size(); }
  const Plan& plan_of(size_t member) const { return plans[places[member].first]; }
  const Spec& spec_of(size_t member) const {
    return plan_of(member).members[places[member].second];
  }
  /// For members of one plan.
  Plan plan_for(std::span<const size_t> some) const;
  /// "member 4 (kettle, seed 2)"
  std::string name_of(size_t member) const;

  std::vector<Plan> plans;
  std::vector<std::vector<size_t>> members_of;    ///< By plan
  std::vector<std::pair<size_t, size_t>> places;  ///< By member: its plan, and its index there
  RoundRule round_rule;
};

/// In the order in which their rows follow each other on the device.
inline std::array<const Split*, 3> splits_of(const Dataset& data) {
  return {&data.train, &data.validation, &data.test};
}

}  // namespace nnrun
