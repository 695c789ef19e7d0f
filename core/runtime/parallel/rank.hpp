#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/serialization.hpp"
#include "ir/named_program.hpp"
#include "runtime/parallel/processes.hpp"

namespace nnrun {

class RankGroup;

/// A thread that drives one device of a run. Ranks are numbered through the processes in order.
/// All of them make the same calls to `meet` and the gathers, in the same order.
class Rank {
 public:
  Rank(std::shared_ptr<RankGroup> group, int64_t local_rank)
      : group_(std::move(group)), local_rank_(local_rank) {}

  const Processes& processes() const;
  Share share() const;
  bool is_first() const { return share().rank == 0; }
  /// Its place among the ranks of this process.
  int64_t local_rank() const { return local_rank_; }
  int64_t process_of(int64_t rank) const;

  /// Waits for the ranks of this process. One of them then acts on what all brought, in the order
  /// of their local ranks, while the others stand still.
  template <typename T>
  void meet(T& own, const std::function<void(const std::vector<T*>&)>& act) const {
    meet_with(&own, [&](std::span<void* const> brought) {
      std::vector<T*> all;
      for (void* it : brought) all.push_back(static_cast<T*>(it));
      act(all);
    });
  }
  /// What every rank gives, in their order.
  template <typename T>
  std::vector<T> all_gather(T own) const {
    return collect(std::move(own), true);
  }
  /// The same for the first rank; the others get nothing.
  template <typename T>
  std::vector<T> gather(T own) const {
    return collect(std::move(own), false);
  }

 private:
  template <typename T>
  std::vector<T> collect(T own, bool for_all) const {
    if (share().count == 1) return {std::move(own)};
    std::vector<T> all;
    for (std::string& bytes : collect_bytes(serialized(own), for_all))
      all.push_back(deserialized<T>(std::move(bytes)));
    return all;
  }
  std::vector<std::string> collect_bytes(std::string own, bool for_all) const;
  void meet_with(void* own, const std::function<void(std::span<void* const>)>& act) const;

  std::shared_ptr<RankGroup> group_;
  int64_t local_rank_;
};

/// Runs `work` for each of this process's `local_ranks` at once. When one throws, the others stop
/// at their next meeting and this throws the same; if they take seconds, the processes may end
/// instead.
void run_ranks(int64_t local_ranks, const std::function<void(const Rank&)>& work,
               const Processes& processes = alone);

}  // namespace nnrun
