#pragma once

#include <string>
#include <vector>

#include "config/job.hpp"
#include "data/dataset_views.hpp"
#include "data/reader.hpp"
#include "train/spec.hpp"

namespace nnrun {

/// A job with its data read and every default chosen.
struct ResolvedJob {
  Job job;
  Spec spec;                           ///< Of its first member
  std::vector<std::string> automatic;  ///< What each name that was "auto" stands for
};

/// How a network wants its rows.
struct DataForm {
  Precision precision;
  std::optional<PositiveUnit> positive_unit;  ///< None for the job's own scaling

  auto operator<=>(const DataForm&) const = default;
};

/// Takes a job for one network to its spec, in stages that each know more of the data. They throw
/// InputError, at the key's line, for a job that can't be run as it is written.
class Resolver {
 public:
  /// Checks whatever needs no data, since reading can take long.
  explicit Resolver(Job job);

  Job& job() { return job_; }
  const TargetRanges& target_ranges() const { return target_ranges_; }
  /// Left out for the candidates of a search, which try several.
  void choose_loss(const Schema& schema, std::span<const Limits> target_extremes);
  /// Also chooses the optimizer, if no key has.
  DataForm choose_network(const Dataset& outline);
  Dataset in_its_form(Dataset data) const;
  /// `data` is in its form.
  ResolvedJob finish(std::shared_ptr<const Dataset> data) &&;

 private:
  Job job_;
  std::vector<std::string> automatic_;
  const Optimizer* optimizer_ = nullptr;
  TargetRanges target_ranges_;
  std::shared_ptr<const Network> network_;
  std::shared_ptr<const Ensemble> start_;  ///< The job's, with the data's categories and classes
  DataForm form_{};
};

/// A job that isn't searched.
ResolvedJob resolve(Job job, const SourceReader& read);

}  // namespace nnrun
