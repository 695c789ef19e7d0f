#include "config/target_jobs.hpp"

#include "config/data/role_choice.hpp"

namespace nnrun {
namespace {

void refuse_pipes(const Job& job) {
  const DataSettings& data = job.data;
  for (const auto* sources : {&*data.train, &data.validation->sources, &data.test->sources}) {
    for (const Source& source : *sources) {
      for (const std::filesystem::path& path : {source.file, source.x, source.y}) {
        if (std::error_code absent; !is_other(path, absent)) continue;
        job.ensemble.per_target.refuse("the data is read once for each target, and " +
                                       path.string() + " is a pipe; save it to a file first");
      }
    }
  }
}

NamedColumns target_columns(const Job& job, const SourceReader& read) {
  Diagnostics said_again_later;
  NamedColumns targets;
  read(*job.data.train, job.data.train, read_options(job), said_again_later,
       [&](RowReader& first, const Renames& renames) {
         targets = assign_roles(job, first, renames, said_again_later).targets;
         return false;
       });
  return targets;
}

void leave_out(DataSettings& data, const NamedColumn& target) {
  data.ignore.value.push_back({target.name});
  for (auto* sources :
       {&data.train.value, &data.validation.value.sources, &data.test.value.sources}) {
    for (Source& source : *sources) source.columns.erase(target.name);
  }
}

}  // namespace

std::vector<Job> jobs_for_each_target(const Job& job, const SourceReader& read) {
  refuse_pipes(job);
  const NamedColumns targets = target_columns(job, read);
  std::vector<Job> jobs;
  for (const NamedColumn& target : targets) {
    DataSettings& data = jobs.emplace_back(job).data;
    data.targets.value = {{target.name}};
    if (!data.targets.given()) data.targets.where = job.ensemble.per_target.where;
    for (const NamedColumn& other : targets) {
      if (&other != &target) leave_out(data, other);
    }
  }
  return jobs;
}

}  // namespace nnrun
