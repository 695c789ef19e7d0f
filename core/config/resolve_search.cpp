#include "config/resolve_search.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/float_environment.hpp"
#include "base/named.hpp"
#include "config/data/dataset.hpp"
#include "config/data/windows.hpp"
#include "config/forecast/network.hpp"
#include "config/forecast/windows.hpp"
#include "config/network_choice.hpp"
#include "config/network_keys.hpp"
#include "config/portfolio.hpp"
#include "config/search_budget.hpp"
#include "config/search_keys.hpp"
#include "config/simulation_search.hpp"
#include "config/system_keys.hpp"
#include "config/window_portfolio.hpp"
#include "data/dataset_views.hpp"
#include "data/record_folds.hpp"
#include "data/remix.hpp"
#include "search/outcome.hpp"

namespace nnrun {
namespace {

/// A blend's last layer has a square matrix for each of its branches.
constexpr int64_t most_outputs_to_blend = 128;
/// Of a member on a table. One after every epoch would take an eighth of the search's time.
constexpr int64_t validations = 16;

void check_search_keys(const Job& job) {
  if (*job.ensemble.combine == Combine::best)
    job.ensemble.combine.refuse(
        "a search takes the mean or median of its folds; leave this or [search] out");
  if (*job.train.epochs == 0) job.train.epochs.refuse("a search needs at least one");
}

/// Folds take the place of validation rows, unless the job has its own or its rows have an order.
void ask_for_folds(Job& job) {
  Setting<Holdout>& validation = job.data.validation;
  if (*job.search.effort == Effort::quick) job.search.folds.choose(1);
  if (job.is_simulation() || job.is_forecast())
    return validation.choose({});  // Their folds are dealt later.
  if (*job.search.effort == Effort::best) job.search.folds.choose(8);
  if (job.ensemble.members.given())
    job.search.folds.choose(std::min(*job.search.folds, *job.ensemble.members));
  if (job.is_sequential() && (!has_window(job) || names_network(job))) job.search.folds.choose(1);
  if (!job.is_sequential()) validation.choose({});
  if (!job.is_sequential() && validation->fraction == 0 && validation->sources.empty())
    job.data.folds = *job.search.folds;
}

/// Makes candidates of jobs. Those that want their rows in one form share them.
class CandidateMaker {
 public:
  CandidateMaker(const Job& job, Dataset data)
      : job_(job),
        data_(std::move(data)),
        matches_loads_(has_window(job) && !job.is_forecast() && !job.is_simulation() &&
                       has_rare_loads(data_)) {
    // A table's one fold is shared by several seeds.
    const bool has_own = data_.folds > (job.is_simulation() ? 0 : 1);
    const auto usual = has_own ? static_cast<int64_t>(data_.folds) : *job.search.folds;
    members_ = job.ensemble.members.given() ? *job.ensemble.members : usual;
  }

  const Dataset& data() const { return data_; }
  int64_t members() const { return members_; }
  bool matches_loads() const { return matches_loads_; }

  std::pair<search::Candidate, KeyValues> make(Job job) {
    settle_network_keys(job);
    Resolver resolver(std::move(job));
    const DataForm form = resolver.choose_network(data_);
    if (!forms_.contains(form)) forms_.emplace(form, with_folds(resolver.in_its_form(data_)));
    const Datasets& rows = forms_.at(form);
    const ResolvedJob first = std::move(resolver).finish(rows.folds.front());
    search::Candidate candidate{search::on_rows(first.spec, rows.whole)};
    const auto& folds = *first.job.train.remix > 0 ? remixes(first.job, form) : rows.folds;
    for (int64_t member = 0; member < members_; ++member) {
      candidate.folds.push_back(search::on_rows(first.spec, folds[member % folds.size()]));
      Spec& spec = candidate.folds.back();
      spec.seed += member;
      if (first.job.train.patience.given()) continue;
      Spec::Hyperparameters& own = spec.hyperparameters;
      if (!first.job.is_sequential() && own.schedule.kind->has_end && own.patience == 0)
        own.validation_stride = std::max<int64_t>(own.schedule.epochs / validations, 1);
      // An early epoch can have the least loss and still leave a rare load off.
      if (!has_small_folds(data_) && !matches_loads_) continue;
      spec.method.watches_validation = false;
      own.patience = 0;
    }
    return {std::move(candidate), resolved_values(first.job)};
  }

 private:
  struct Datasets {
    std::shared_ptr<const Dataset> whole;
    std::vector<std::shared_ptr<const Dataset>> folds;
  };

  Dataset fold_of(const Dataset& whole, size_t fold) {
    if (whole.train.sequences.empty()) return nnrun::fold_of(whole, fold);
    Dataset own = record_fold(whole, fold, *job_.model.warmup);
    own.windows = cut_into_windows(own.train.sequences, job_, own.diagnostics);
    return own;
  }

  Datasets with_folds(Dataset data) {
    Datasets all{std::make_shared<const Dataset>(std::move(data))};
    for (size_t fold = 0; fold < all.whole->folds; ++fold)
      all.folds.push_back(std::make_shared<const Dataset>(fold_of(*all.whole, fold)));
    if (all.folds.empty()) all.folds.push_back(all.whole);
    return all;
  }

  /// One for each member.
  const std::vector<std::shared_ptr<const Dataset>>& remixes(const Job& job, DataForm form) {
    const Setting<int64_t>& copies = job.train.remix;
    if (!has_window(job) || std::ranges::count(loads_of_the_input(data_), true) == 0)
      copies.refuse("it needs a window of taps on one input that steps up and down with a target");
    if (data_.folds > 0) copies.refuse("it needs validation rows; give data.validation");
    if (job.search.max_parameters.is_set())
      copies.refuse("with search.max_parameters the model trains on the rows as they are");
    auto& own = remixes_[{form, *copies, *job.seed}];
    while (std::ssize(own) < members_) {
      own.push_back(std::make_shared<const Dataset>(
          remixed(*forms_.at(form).whole, *copies, *job.seed + own.size())));
    }
    return own;
  }

  Job job_;
  Dataset data_;
  bool matches_loads_;
  int64_t members_;
  std::map<DataForm, Datasets> forms_;
  std::map<std::tuple<DataForm, int64_t, uint64_t>, std::vector<std::shared_ptr<const Dataset>>>
      remixes_;
};

class SearchResolver {
 public:
  SearchResolver(Job job, Dataset data, int64_t searches)
      : maker_(job, std::move(data)), searches_(searches) {
    plan_.job = std::move(job);
    search_.refits =
        plan_.job.search.max_parameters.is_set() && !plan_.job.ensemble.members.given();
  }

  TargetPlan resolve(std::span<const Job> points, const std::string& prefix) && {
    Job& job = plan_.job;
    take_recorded_candidates(prefix);
    if (search_.candidates.empty()) {
      const bool has_grid = !job.search.over->empty();
      for (const Job& point : points)
        add_recipes(point, has_grid && *job.search.effort != Effort::best);
      if (search_.candidates.empty()) {
        job.search.max_parameters.refuse(
            fmt::format("the smallest model that this job allows has {}",
                        fewest_parameters_ * networks_in_model()));
      }
      const size_t affordable = (job.is_simulation() ? settle_simulation_budget : settle_budget)(
          job, search_.candidates, has_grid);
      search_.candidates.resize(affordable);
      plan_.candidate_keys.resize(affordable);
    }
    search_.screening_folds = std::min<size_t>(*job.search.screening_folds, search_.folds());
    search_.screening_epochs = *job.search.screening_epochs;
    if (job.is_simulation()) search_.most_loss = loss_of_a_blow_up(maker_.data());
    if (job.is_simulation() && !job.search.finalists.given())
      search_.work_of_finalists = simulation_budget(job);
    search_.finalists = *job.search.finalists;
    settle_blend(points.front());
    search_.criterion = find_named(all_losses(), criterion_name());
    search_.matches_loads = maker_.matches_loads();
    leave_to_candidates(job);
    plan_.spec = search_.candidates.front().whole;
    plan_.search = std::move(search_);
    return std::move(plan_);
  }

 private:
  void add(std::pair<search::Candidate, KeyValues> made) {
    search_.candidates.push_back(std::move(made.first));
    plan_.candidate_keys.push_back(std::move(made.second));
  }

  void take_recorded_candidates(const std::string& prefix) {
    Job unrecorded = plan_.job;
    // It has every candidate's keys, so none gets a copy.
    const KeyValues record = std::exchange(unrecorded.recorded.values, {});
    for (size_t index = 0;; ++index) {
      const std::string own = candidate_prefix(prefix, index);
      if (!record.contains(own + "train.optimizer")) return;
      Job job = unrecorded;
      job.recorded.values.insert(record.lower_bound(own), record.lower_bound(own + '\x7f'));
      take_recorded(job, own);
      add(maker_.make(std::move(job)));
    }
  }

  /// A recipe is passed over where a given key doesn't go with it, or makes it one that is there.
  void add_recipes(const Job& point, bool takes_one) {
    const Setting<int64_t>& limit = point.search.max_parameters;
    const int64_t most = limit.is_set() ? *limit / networks_in_model() : INT64_MAX;
    std::exception_ptr refusal;
    int64_t fewest = INT64_MAX;
    Recipes recipes = point.is_simulation() && !point.is_custom() && point.model.conv->empty()
                          ? simulation_recipes(point, maker_.data())
                          : recipes_for(point, maker_.data(), most);
    const size_t usual = recipes.size();
    recipes.emplace_back();  // For keys that no recipe goes with.
    for (size_t index = 0; const KeyValues& recipe : recipes) {
      if (index++ == usual && fewest < INT64_MAX) break;
      Job job = point;
      prefer(job, recipe);
      try {
        auto made = maker_.make(std::move(job));
        const int64_t parameters = made.first.whole.network->parameter_count();
        fewest = std::min(fewest, parameters);
        if (parameters > most) continue;
        if (std::ranges::count(plan_.candidate_keys, made.second) == 0) add(std::move(made));
        if (takes_one) return;
      } catch (const InputError&) {
        refusal = std::current_exception();
      }
    }
    if (fewest == INT64_MAX) std::rethrow_exception(refusal);
    fewest_parameters_ = std::min(fewest_parameters_, fewest);
  }

  int64_t networks_in_model() const { return searches_ * (search_.refits ? 1 : maker_.members()); }

  void settle_blend(const Job& point) {
    Setting<bool>& blend = plan_.job.search.blend;
    const Network& network = *search_.candidates.front().whole.network;
    const auto stands_alone = [&](const search::Candidate& it) {
      const Network& own = *it.whole.network;
      // Branches with feedback are all fed the same scaled outputs.
      const bool has_other_rows =
          !std::ranges::equal(it.whole.data->schema.targets, search_.data().schema.targets, {},
                              &TargetColumn::scaling, &TargetColumn::scaling);
      return own.convolutions().depth > 0 || own.timing() != network.timing() ||
             (point.is_simulation() && has_other_rows);
    };
    const char* obstacle = nullptr;
    if (point.search.max_parameters.is_set())
      obstacle = "with search.max_parameters the model is one candidate";
    if ((point.is_sequential() && !point.is_simulation()) || point.is_custom() ||
        std::ranges::any_of(search_.candidates, stands_alone))
      obstacle =
          "only chains of dense layers on a table, and a simulation's usual models, can be blended";
    blend.choose(obstacle == nullptr && !names_network(point) && point.search.over->empty() &&
                 network.output_width() <= most_outputs_to_blend);
    if (*blend && obstacle != nullptr) blend.refuse(obstacle);
    search_.blends = *blend;
  }

  /// The loss that all candidates train on, if they do.
  std::string_view criterion_name() const {
    if (maker_.data().schema.task == Task::classification) return "brier";
    const Loss* first = search_.candidates.front().whole.method.loss;
    const auto has_it = [&](const search::Candidate& it) { return it.whole.method.loss == first; };
    if (std::ranges::all_of(search_.candidates, has_it)) return first->name;
    const auto is_positive = [](const search::Candidate& it) {
      return it.whole.method.loss->needs_positive_outputs;
    };
    return std::ranges::all_of(search_.candidates, is_positive) ? "poisson" : "mse";
  }

  CandidateMaker maker_;
  int64_t searches_, fewest_parameters_ = INT64_MAX;
  TargetPlan plan_;
  search::Search search_;
};

}  // namespace

std::string candidate_prefix(const std::string& prefix, size_t index) {
  return prefix + search::candidate_name(index) + ".";
}

TargetPlan resolve_search(Job job, const std::string& prefix, int64_t searches,
                          const SourceReader& read) {
  const DefaultFloatEnvironment environment;
  check_search_keys(job);
  std::vector<Job> points = grid_points(job);
  const TargetRanges target_ranges = Resolver(points.front()).target_ranges();
  Job reading = points.front();
  settle_wiring(reading);
  ask_for_folds(reading);
  PreparedData prepared(reading, read, target_ranges);
  // Candidates in f32 round these rows again, which gives the bits that they would have had.
  const auto is_precise = [](const Job& it) {
    return *Resolver(it).job().precision == Precision::f64;
  };
  if (reading.identifies_system() || (!reading.is_forecast() && may_use_f64(prepared.outline())) ||
      std::ranges::any_of(points, is_precise))
    reading.precision.value = Precision::f64;
  Dataset data = std::move(prepared).encode(reading);
  const Holdout& validation = *reading.data.validation;
  if (reading.is_simulation() && validation.fraction == 0 && validation.sources.empty()) {
    deal_stretches(data, *reading.search.folds, *reading.model.warmup);
  }
  if (reading.is_forecast() && validation.fraction == 0 && validation.sources.empty())
    deal_origins(data, *reading.search.folds);
  if (reading.is_simulation()) thin_out_windows(reading, data);

  const auto take_data_keys = [&](Job& it) {
    it.data = reading.data;
    it.search = reading.search;
    it.model.warmup = reading.model.warmup;
    it.model.window_norm.choose(*reading.model.window_norm);
    if (it.identifies_system()) take_record_keys(it, reading);
  };
  take_data_keys(job);
  std::ranges::for_each(points, take_data_keys);
  if (data.folds > 0 || data.validation.rows > 0)
    return SearchResolver(std::move(job), std::move(data), searches).resolve(points, prefix);

  job.search.effort.where.clear();  // One fit is within any budget.
  rule_out_search(
      job, "no rows can be held out to compare candidates on; give model.hidden in its place");
  if (job.is_simulation() && !names_network(job)) {
    KeyValues recipe = simulation_recipes(job, data).front();
    recipe.erase("train.patience");
    prefer(job, recipe);
    settle_network_keys(job);
  }
  if (job.is_forecast() && !names_network(job)) prefer(job, linear_forecast_recipe());
  Resolver resolver(std::move(job));
  resolver.choose_network(data);
  const auto rows = std::make_shared<const Dataset>(resolver.in_its_form(std::move(data)));
  return {std::move(resolver).finish(rows)};
}

}  // namespace nnrun
