#include "run/report/trials.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "nn/state_space.hpp"
#include "nn/wiring.hpp"
#include "run/report/csv_text.hpp"
#include "run/report/network_text.hpp"

namespace nnrun {
namespace {

constexpr size_t most_lines = 12;

/// Where candidates are compared: "2 of 5 folds", or "5 seeds".
std::string folds_text(size_t some, size_t all, bool has_folds) {
  const std::string whole = counted(static_cast<int64_t>(all), has_folds ? "fold" : "seed");
  return some == all ? whole : fmt::format("{} of {}", some, whole);
}

std::string text_of(const search::Candidate& candidate) {
  const size_t versions =
      candidate.folds.front().data->train.rows / candidate.whole.data->train.rows;
  return candidate_text(candidate.whole) +
         (versions > 1 ? fmt::format(" of the rows and {} remixed {}", versions - 1,
                                     versions > 2 ? "copies" : "copy")
                       : "");
}

std::vector<KeyValues> differing_keys(std::vector<KeyValues> all) {
  for (const auto& entry : KeyValues(all.front())) {
    const auto has_it = [&](const KeyValues& it) {
      return it.contains(entry.first) && it.at(entry.first) == entry.second;
    };
    if (!std::ranges::all_of(all, has_it)) continue;
    for (KeyValues& own : all) own.erase(entry.first);
  }
  return all;
}

void add_ending(const SearchSummary& search, std::vector<Fact>& facts) {
  const std::string whose = search.target.empty() ? "" : search.target + ": ";
  const auto finalists = std::ranges::count(search.trials, search.folds, &TrialSummary::folds);
  std::string tried =
      fmt::format("{}{} with {}", whose, counted(std::ssize(search.trials), "candidate"),
                  folds_text(search.screening_folds, search.folds, search.has_folds));
  if (search.screening_folds < search.folds) tried += fmt::format(", and {} with all", finalists);
  facts.push_back({"searched", tried});
  std::vector<const TrialSummary*> taken;
  for (const TrialSummary& trial : search.trials) {
    if (trial.weight > 0) taken.push_back(&trial);
  }
  std::ranges::stable_sort(taken, std::greater(), &TrialSummary::weight);
  const std::string networks =
      search.refits ? "one network, trained again on all rows"
      : search.members == 1
          ? "one network"
          : fmt::format("the {} of {} {}", search.takes_median ? "median" : "mean", search.members,
                        taken.size() > 1 ? "blends" : "networks");
  facts.push_back({"model", networks + (taken.size() > 1 ? " of:" : ":")});
  for (const TrialSummary* trial : taken) {
    const std::string share = taken.size() > 1 ? fmt::format("{:3.0f}% ", 100 * trial->weight) : "";
    facts.push_back({"", fmt::format("{}candidate {}, {}", share, trial - search.trials.data() + 1,
                                     trial->text)});
  }
}

}  // namespace

std::string candidate_text(const Spec& spec) {
  const Network& network = *spec.network;
  std::string shape = std::to_string(network.input_width()), kinds;
  std::set<std::string> said{"linear"};
  const auto say = [&](const std::string& text) {
    if (said.insert(text).second) kinds += ", " + text;
  };
  for (const Layer& layer : network.layers()) {
    if (!layer.embedding && !layer.window) shape += "-" + shape_text(layer);
    std::ranges::for_each(module_texts(layer), say);
    say(kind_text(layer));
  }
  if (is_state_space(network)) {
    std::string hidden;
    for (const Layer& layer : network.layers()) {
      if (layer.time_scale == 0 && !layer.first_output)
        hidden += fmt::format("{}{} {}", hidden.empty() ? " with " : " and ", layer.size,
                              kind_text(layer));
    }
    shape = fmt::format("{}state space of order {}", hidden.empty() ? "linear " : "",
                        network.find_layer(state_layer)->size);
    kinds = hidden;
  } else if (network.has_feedback()) {
    kinds += fmt::format(", feedback of {}", counted(longest_feedback(network.layers()), "step"));
  }
  return fmt::format("{}{}; {} on {}, {}", shape, kinds, spec.method.optimizer->name,
                     spec.method.loss->name, counted(spec.hyperparameters.epochs, "epoch"));
}

std::vector<Fact> search_facts(const search::Search& search) {
  const size_t count = search.candidates.size();
  const bool has_folds = search.data().folds > 1;
  std::string text = fmt::format("{} with {}", counted(std::ssize(search.candidates), "candidate"),
                                 folds_text(search.screening_folds, search.folds(), has_folds));
  if (search.screening_epochs > 0)
    text += fmt::format(" and {} of least squares", counted(search.screening_epochs, "epoch"));
  if (search.screening_folds < search.folds() || search.screening_epochs > 0) {
    text += search.finalists < count ? fmt::format(", then the best {} with all", search.finalists)
                                     : ", then the best with all";
  }
  if (count > 1) text += search.blends ? "; the model is a blend" : "; the model is the best";
  std::vector<Fact> facts{{"search", text}};
  for (size_t index = 0; index < std::min(count, most_lines); ++index) {
    facts.push_back(
        {"search", fmt::format("{}: {}", index + 1, text_of(search.candidates[index]))});
  }
  if (count > most_lines)
    facts.push_back({"search", fmt::format("and {} more", count - most_lines)});
  return facts;
}

SearchSummary summary_of(const TargetPlan& target, const search::Outcome& outcome) {
  const search::Search& search = *target.search;
  const std::string_view criterion = search.matches_loads ? "mismatch" : search.criterion->name;
  SearchSummary summary{.measure = std::string(criterion == "mse" ? "rmse" : criterion),
                        .error = outcome.error,
                        .screening_folds = search.screening_folds,
                        .folds = search.folds(),
                        .has_folds = search.data().folds > 1,
                        .refits = search.refits,
                        .members = outcome.ensemble.members.size(),
                        .takes_median = outcome.ensemble.takes_median};
  for (size_t index = 0; KeyValues & keys : differing_keys(target.candidate_keys)) {
    const search::Candidate& candidate = search.candidates[index];
    summary.trials.push_back({outcome.trials[index++], text_of(candidate),
                              candidate.whole.network->parameter_count(), std::move(keys)});
  }
  return summary;
}

std::vector<Fact> search_ending(std::span<const SearchSummary> searches) {
  std::vector<Fact> facts;
  size_t told = 0;
  for (; told < searches.size() && facts.size() < most_lines; ++told)
    add_ending(searches[told], facts);
  if (told < searches.size())
    facts.push_back(
        {"searched", fmt::format("for {} more targets; see trials.csv", searches.size() - told)});
  return facts;
}

std::string trials_csv(std::span<const SearchSummary> searches) {
  if (searches.empty()) return "";
  std::set<std::string> keys;
  for (const SearchSummary& search : searches) {
    for (const TrialSummary& trial : search.trials)
      std::ranges::copy(trial.keys | std::views::keys, std::inserter(keys, keys.end()));
  }
  CsvText csv;
  for (const auto name : trial_columns | std::views::split(','))
    csv.add_text({name.begin(), name.end()});
  for (const std::string& key : keys) csv.add_text(key);
  csv.end_row();
  for (const SearchSummary& search : searches) {
    for (double number = 0; const TrialSummary& trial : search.trials) {
      csv.add_number(++number);
      csv.add_text(search.target);
      csv.add_text(search.measure);
      for (const std::optional<double>& error : {trial.screening_error, trial.error})
        error ? csv.add_number(*error) : csv.add_text("");
      csv.add_number(trial.weight);
      csv.add_number(static_cast<double>(trial.folds));
      csv.add_number(static_cast<double>(trial.parameters));
      for (const std::string& key : keys) {
        std::string value = trial.keys.contains(key) ? trial.keys.at(key) : "";
        if (value.starts_with('"')) value = value.substr(1, value.size() - 2);
        csv.add_text(value);
      }
      csv.end_row();
    }
  }
  return csv.take();
}

}  // namespace nnrun
