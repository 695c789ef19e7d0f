#include "config/per_target.hpp"

#include <algorithm>

#include "config/data/job_reader.hpp"
#include "config/data/role_choice.hpp"
#include "config/data/start_schema.hpp"
#include "data/cells.hpp"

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

Roles roles_of_whole_job(Job job, const SourceReader& read) {
  Diagnostics said_again_later;
  Roles roles;
  reader_for(job, read)(*job.data.train, job.data.train, read_options(job), said_again_later,
                        [&](RowReader& first, const Renames& renames) {
                          if (job.start) drop_absent_columns(job, first, renames);
                          roles = assign_roles(job, first, renames, said_again_later);
                          return false;
                        });
  return roles;
}

void leave_out(DataSettings& data, const NamedColumn& target) {
  data.ignore.value.push_back({target.name});
  data.other_targets.push_back(target.name);
  for (auto* sources :
       {&data.train.value, &data.validation.value.sources, &data.test.value.sources}) {
    for (Source& source : *sources) source.columns.erase(target.name);
  }
}

}  // namespace

std::vector<Job> jobs_for_each_target(const Job& job, const SourceReader& read) {
  refuse_pipes(job);
  const Roles roles = roles_of_whole_job(job, read);
  const NamedColumns& targets = roles.targets;
  std::vector<Job> jobs;
  for (const NamedColumn& target : targets) {
    DataSettings& data = jobs.emplace_back(job).data;
    data.targets.value = {{target.name}};
    if (!data.targets.given()) data.targets.where = data.train.where;
    // Among numbers, zeros and ones are numbers too.
    data.task.is_recorded |= roles.task != Task::classification && targets.size() > 1;
    for (const NamedColumn& other : targets) {
      if (&other != &target) leave_out(data, other);
    }
  }
  return jobs;
}

Job whole_job(const Job& given, Job settled) {
  const auto restore = [](auto& setting, const auto& original) {
    if (original.given()) setting = original;
  };
  settled.data.targets = given.data.targets;
  settled.data.ignore = given.data.ignore;
  settled.data.other_targets.clear();
  restore(settled.data.train, given.data.train);
  restore(settled.data.validation, given.data.validation);
  restore(settled.data.test, given.data.test);
  restore(settled.data.split, given.data.split);
  restore(settled.train.optimizer, given.train.optimizer);
  restore(settled.train.batch, given.train.batch);
  return settled;
}

void require_same_files_and_task(const ResolvedJob& first, const ResolvedJob& later) {
  const Schema &one = first.spec.data->schema, &other = later.spec.data->schema;
  if (one.task != other.task) {
    const bool has_labels_first = one.task == Task::classification;
    first.job.data.targets.refuse(fmt::format(
        "{} holds labels and {} numbers, and a job predicts one kind. If those are labels too, "
        "set data.task = \"classification\"; else train a job for each",
        in_quotes((has_labels_first ? one : other).targets.front().name),
        in_quotes((has_labels_first ? other : one).targets.front().name)));
  }
  const auto hash = &DataFile::sha256;
  if (std::ranges::equal(first.spec.data->files, later.spec.data->files, {}, hash, hash)) return;
  first.job.data.train.refuse("the data changed while it was read for each target");
}

void require_target(const std::string& name, const SettingBase& key, const DataSettings& settings,
                    const Schema& schema) {
  const bool is_own = std::ranges::count(schema.targets, name, &TargetColumn::name) > 0;
  if (name.empty() || is_own || settings.is_other_target(name)) return;
  std::vector<std::string> names = settings.other_targets;
  for (const TargetColumn& target : schema.targets) names.push_back(target.name);
  key.refuse_name(name, names);
}

std::shared_ptr<const Dataset> sharing_inputs(const Dataset& first, Dataset later) {
  for (const auto split : {&Dataset::train, &Dataset::validation, &Dataset::test}) {
    const Matrix& kept = (first.*split).inputs;
    Matrix& own = (later.*split).inputs;
    if (kept.is_held() && own.is_held() && kept.precision() == own.precision() &&
        kept.rows() == own.rows() && std::ranges::equal(kept.bytes(), own.bytes())) {
      own = kept;
    }
  }
  return std::make_shared<const Dataset>(std::move(later));
}

}  // namespace nnrun
