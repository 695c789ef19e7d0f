#include "train/member_mean.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace nnrun {

void MemberMean::add(std::vector<double> outputs) {
  if (with_spreads_) deviations_.resize(outputs.size());
  for (size_t cell = 0; Deviations & own : deviations_) {
    const double output = outputs[cell++];
    if (members_ == 0) own.first = output;
    own.sum += output - own.first;
    own.squares += (output - own.first) * (output - own.first);
  }
  if (members_++ == 0) {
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

std::vector<double> MemberMean::means() && {
  for (double& sum : sums_) sum /= static_cast<double>(members_);
  return std::move(sums_);
}

}  // namespace nnrun
