#include "io/matlab/processing.hpp"

#include <cmath>

#include "base/error.hpp"

namespace nnrun {
namespace {

constexpr std::size_t widest_port = 1 << 20, largest_mix = 1 << 24;

class ProcessingReader {
 public:
  ProcessingReader(Processing& processing, const std::string& name)
      : it_(processing), name_(name) {}

  void apply(const std::string& function, const MatObject& settings) {
    settings_ = &settings;
    const std::vector<double> no_change = settings["no_change"].numbers();
    if (no_change == std::vector{1.0}) return;
    if (function == "mapminmax") return map("xmin", "ymin", [&] { return spans(); });
    if (function == "mapstd") return map("xmean", "ymean", [&] { return deviations(); });
    if (function == "removeconstantrows") return keep(settings["keep"]);
    if (function == "removerows") return keep(settings["keep_ind"]);
    if (function == "processpca") return mix(settings["transform"]);
    if (function == "fixunknowns" && settings["unknown"].count() == 0) return;
    throw InputError("{} is processed by {}, which can't be converted", name_, function);
  }

 private:
  void require(bool holds) const {
    if (!holds) throw InputError("{} has damaged processSettings", name_);
  }

  /// One for each row.
  std::vector<double> setting(std::string_view key) const {
    std::vector<double> values = (*settings_)[key].numbers();
    if (values.size() == 1) values.assign(it_.rows.size(), double{values[0]});
    require(values.size() == it_.rows.size());
    return values;
  }

  // Older releases store no gain.
  std::vector<double> spans() const {
    std::vector<double> gains = setting("ymax");
    const auto low = setting("ymin"), from = setting("xmin"), to = setting("xmax");
    for (std::size_t i = 0; i < gains.size(); ++i)
      gains[i] = (gains[i] - low[i]) / (to[i] - from[i]);
    return gains;
  }

  std::vector<double> deviations() const {
    std::vector<double> gains = setting("ystd");
    for (std::size_t i = 0; const double deviation : setting("xstd")) gains[i++] /= deviation;
    return gains;
  }

  /// y = (x - offset) * gain + base
  void map(std::string_view old_offset, std::string_view base, const auto& old_gains) {
    const bool has_gains = (*settings_)["gain"].count() > 0 && (*settings_)["xoffset"].count() > 0;
    const std::vector<double> gains = has_gains ? setting("gain") : old_gains();
    const std::vector<double> offsets = setting(has_gains ? "xoffset" : old_offset),
                              bases = setting(base);
    for (std::size_t i = 0; i < gains.size(); ++i) {
      if (!has_gains && !std::isfinite(gains[i])) continue;
      require(gains[i] > 0 && std::isfinite(gains[i] + offsets[i] + bases[i]));
      AffineRow& row = it_.rows[i];
      if (it_.is_mixed) {
        for (AffineRow::Term& term : row.terms) term.factor *= gains[i];
        row.constant = (row.constant - offsets[i]) * gains[i] + bases[i];
      } else {
        Scaling& scaling = it_.scalings[row.terms[0].column];
        scaling = {scaling.undo(offsets[i] - bases[i] / gains[i]), scaling.divisor / gains[i]};
      }
    }
  }

  void keep(const MatValue& numbers) {
    const std::vector<std::size_t> kept = whole_numbers(numbers, 1, it_.rows.size(), name_);
    require(std::ranges::adjacent_find(kept, std::greater_equal()) == kept.end());
    const std::vector<double> constants = (*settings_)["value"].numbers();
    std::vector<AffineRow> rows;
    for (std::size_t i = 0; i < it_.rows.size(); ++i) {
      if (std::ranges::binary_search(kept, i + 1)) {
        rows.push_back(std::move(it_.rows[i]));
      } else if (!it_.is_mixed) {
        const std::size_t column = it_.rows[i].terms[0].column, removed = i - rows.size();
        Scaling& scaling = it_.scalings[column];
        scaling = {removed < constants.size() ? scaling.undo(constants[removed])
                                              : it_.ranges[column].low};
        it_.is_removed[column] = true;
      }
    }
    it_.rows = std::move(rows);
  }

  void mix(const MatValue& transform) {
    const std::vector<double> factors = transform.numbers();
    require(!it_.is_mixed && !factors.empty() && factors.size() <= largest_mix &&
            factors.size() == transform.shape()[0] * it_.rows.size());
    std::vector<AffineRow> rows(transform.shape()[0]);
    for (std::size_t i = 0; i < factors.size(); ++i)
      rows[i % rows.size()].terms.push_back(
          {it_.rows[i / rows.size()].terms[0].column, factors[i]});
    it_.rows = std::move(rows);
    it_.is_mixed = true;
  }

  Processing& it_;
  const std::string& name_;
  const MatObject* settings_ = nullptr;
};

}  // namespace

std::vector<std::size_t> whole_numbers(const MatValue& value, std::size_t low, std::size_t high,
                                       const std::string& name) {
  std::vector<std::size_t> all;
  for (const double it : value.numbers()) {
    if (!(it >= static_cast<double>(low) && it <= static_cast<double>(high) &&
          it == std::floor(it)))
      throw InputError("{} has {} where a whole number from {} to {} belongs", name, it, low, high);
    all.push_back(static_cast<std::size_t>(it));
  }
  return all;
}

std::size_t one_whole_number(const MatValue& value, std::size_t low, std::size_t high,
                             const std::string& name) {
  const std::vector<std::size_t> all = whole_numbers(value, low, high, name);
  if (all.size() != 1) throw InputError("{} is damaged: it lacks a size", name);
  return all[0];
}

Processing::Processing(const MatFile& file, const MatObject& port, const std::string& name) {
  constexpr std::size_t most_functions = 16;
  const std::size_t size = one_whole_number(port["size"], 0, widest_port, name);
  if (size == 0) throw InputError("{} has no size yet; train or configure the network first", name);
  scalings.resize(size);
  is_removed.resize(size);
  const std::vector<double> range = port["range"].numbers();
  for (std::size_t i = 0; i < size; ++i) {
    rows.push_back({{{i}}});
    const bool is_known = range.size() == 2 * size && std::isfinite(range[size + i] - range[i]) &&
                          range[i] <= range[size + i];
    ranges.push_back(is_known ? Limits{range[i], range[size + i]} : Limits{-1, 1});
  }
  const std::vector<std::string> functions = port["processFcns"].texts();
  if (functions.size() > most_functions)
    throw InputError("{} has more than {} processFcns", name, most_functions);
  ProcessingReader reader(*this, name);
  for (std::size_t i = 0; i < functions.size(); ++i)
    reader.apply(functions[i], file.object(port["processSettings"].cell(i)));
}

}  // namespace nnrun
