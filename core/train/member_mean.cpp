#include "train/member_mean.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

namespace nnrun {

void MemberMean::add(std::vector<double> outputs) {
  if (with_spreads_) deviations_.resize(outputs.size());
  for (size_t cell = 0; Deviations & own : deviations_) {
    const double output = outputs[cell++];
    if (members_ == 0) own.first = output;
    own.sum += output - own.first;
    own.squares += (output - own.first) * (output - own.first);
  }
  ++members_;
  if (takes_median_) {
    outputs_.push_back(std::move(outputs));
  } else if (members_ == 1) {
    sums_ = std::move(outputs);
  } else {
    std::ranges::transform(sums_, outputs, sums_.begin(), std::plus());
  }
}

std::vector<double> MemberMean::spreads() const {
  const auto count = static_cast<double>(members_);
  std::vector<double> spreads(deviations_.size());
  std::ranges::transform(deviations_, spreads.begin(), [&](const Deviations& own) {
    return std::sqrt(std::max(own.squares - own.sum * own.sum / count, 0.0) / count);
  });
  return spreads;
}

std::vector<double> MemberMean::medians(const std::function<size_t(size_t)>& ranked_by) const {
  std::vector<double> medians(outputs_.front().size());
  std::vector<size_t> order(outputs_.size());
  for (size_t cell = 0; cell < medians.size(); ++cell) {
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&, key = ranked_by(cell)](size_t member) {
      const double value = outputs_[member][key];
      return std::tuple(std::isnan(value), std::isnan(value) ? 0 : value, member);
    });
    const size_t low = order[(order.size() - 1) / 2], high = order[order.size() / 2];
    medians[cell] =
        low == high ? outputs_[low][cell] : (outputs_[low][cell] + outputs_[high][cell]) / 2;
  }
  return medians;
}

std::vector<double> MemberMean::means(const std::function<size_t(size_t)>& ranked_by) && {
  if (takes_median_) return medians(ranked_by);
  for (double& sum : sums_) sum /= static_cast<double>(members_);
  return std::move(sums_);
}

}  // namespace nnrun
