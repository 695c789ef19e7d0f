#include "train/session.hpp"

#include "base/float_environment.hpp"

namespace nnrun {

bool Session::run(Observer& observer, const std::stop_token& stop) {
  const DefaultFloatEnvironment environment;
  bool has_ended = false;
  const auto train_as = [&](const Rank& rank) {
    auto own = std::make_unique<RankLoop>(plan_, rank, devices_[rank.local_rank()],
                                          devices_.size() == 1 ? std::move(states_) : states_);
    Observer nobody;
    if (rank.local_rank() > 0) return static_cast<void>(own->run(nobody, stop));
    first_rank_ = std::move(own);
    for (const std::string& warning : first_rank_->warnings())
      (rank.is_first() ? observer : nobody).warn(warning);
    observer.begin_training(loop().states());
    has_ended = first_rank_->run(rank.is_first() ? observer : nobody, stop);
  };
  run_ranks(std::ssize(devices_), train_as, processes_);
  return has_ended;
}

Ensemble Session::model_of(size_t member) {
  const DefaultFloatEnvironment environment;
  const Spec& spec = plan_.spec_of(member);
  return {spec.method.type, spec.data->schema, *spec.network, {loop().weights_of(member)}};
}

}  // namespace nnrun
