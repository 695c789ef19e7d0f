#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "bench/training_time.hpp"
#include "run/devices/survey.hpp"

// `nnrun bench`. docs/commands.md explains each field.
namespace nnrun::bench {

struct Entrant {
  std::string name;  ///< "cpu", or "opencl:1" where the backend has several devices
  Device device;
  double seconds_opening = 0;
  /// Those that a workload needed.
  std::map<Type, double> most_flops;
  std::optional<double> most_bytes;
};

struct Result {
  std::string device;
  std::string failure, why_skipped;  ///< If either is given, nothing was timed.
  double seconds_per_step = 0;
  double per_second = 0;  ///< Of its workload's unit
  std::optional<double> share_of_ceiling;
  std::vector<uint64_t> digests;
  std::optional<Breakdown> breakdown;
};

struct WorkloadResults {
  std::string name, description;
  bool counts_bytes = false;  ///< Else floating-point operations
  bool is_exact = true;
  std::vector<Result> results;

  /// Nothing unless two devices ran it in exact math.
  std::optional<bool> is_identical() const;
};

struct Report {
  std::vector<Entrant> entrants;
  std::vector<SurveyedPlugin> absent;
  std::vector<WorkloadResults> workloads;

  /// No two devices differ.
  bool passes() const;
  bool has_failures() const;
};

std::vector<std::string> workload_names();

/// The standard workloads of these names, or all. The overrides may change their jobs.
Report bench_workloads(const std::vector<std::string>& names, std::span<const Override> overrides,
                       Observer& observer);
Report bench_job(const std::string& name, Job job, Observer& observer);

std::string report_text(const Report& report);
std::string report_json(const Report& report);

}  // namespace nnrun::bench
