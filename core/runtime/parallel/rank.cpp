#include "runtime/parallel/rank.hpp"

#include <condition_variable>
#include <mutex>
#include <thread>

namespace nnrun {

/// The ranks of this process.
class RankGroup : public std::enable_shared_from_this<RankGroup> {
 public:
  RankGroup(int64_t local_ranks, const Processes& all) : processes_(all), brought_(local_ranks) {
    for (int64_t process = 0;
         const auto& count : processes().all_gather(std::to_string(local_ranks))) {
      if (process == processes().index()) first_rank_ = std::ssize(process_of_);
      process_of_.insert(process_of_.end(), std::stoul(count), process++);
    }
  }

  const Processes& processes() const { return processes_; }
  Share share(int64_t local_rank) const {
    return {first_rank_ + local_rank, std::ssize(process_of_)};
  }
  int64_t process_of(int64_t rank) const { return process_of_[rank]; }

  void meet(int64_t local_rank, void* own, const std::function<void(std::span<void* const>)>& act) {
    std::unique_lock lock(mutex_);
    if (failure_) throw Dismissed();
    brought_[local_rank] = own;
    const uint64_t meeting = meetings_;
    if (++present_ < brought_.size()) {
      const ActivityScope scope(Activity::waiting);
      changed_.wait(lock, [&] { return meetings_ != meeting || failure_; });
      if (meetings_ == meeting) throw Dismissed();
      return;
    }
    lock.unlock();
    act(brought_);
    lock.lock();
    present_ = 0;
    ++meetings_;
    changed_.notify_all();
  }

  void work_as(int64_t local_rank, const std::function<void(const Rank&)>& work) {
    const auto watched = processes_.watch_thread(share(local_rank).rank);
    work(Rank(shared_from_this(), local_rank));
  }

  void run(const std::function<void(const Rank&)>& work) {
    std::vector<std::jthread> threads;
    try {
      while (threads.size() < brought_.size()) {
        threads.emplace_back(&RankGroup::serve, this, std::ssize(threads), std::cref(work));
      }
    } catch (const std::system_error&) {
      record(std::current_exception());
    }
    std::unique_lock lock(mutex_);
    const auto have_ended = [&] { return ended_ == threads.size(); };
    changed_.wait(lock, [&] { return have_ended() || failure_; });
    if (!changed_.wait_for(lock, grace, have_ended)) processes_.end(failure_);
    changed_.wait(lock, have_ended);
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  /// Ends a rank because another has failed.
  class Dismissed : public std::exception {};

  static constexpr std::chrono::seconds grace{3};

  void serve(int64_t local_rank, const std::function<void(const Rank&)>& work) {
    try {
      work_as(local_rank, work);
    } catch (const Error& error) {
      const bool is_its_own = error.exit_code() == ExitCode::failed;
      record(is_its_own ? std::make_exception_ptr(
                              SystemError("rank {}: {}", share(local_rank).rank, error.what()))
                        : std::current_exception());
    } catch (...) {
      record(std::current_exception());
    }
    const std::scoped_lock lock(mutex_);
    ++ended_;
    changed_.notify_all();
  }

  /// The first failure is the cause of the others.
  void record(const std::exception_ptr& failure) {
    const std::scoped_lock lock(mutex_);
    if (!failure_) failure_ = failure;
    changed_.notify_all();
  }

  const Processes& processes_;
  int64_t first_rank_ = 0;
  std::vector<int64_t> process_of_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<void*> brought_;
  size_t present_ = 0, ended_ = 0;
  uint64_t meetings_ = 0;
  std::exception_ptr failure_;
};

const Processes& Rank::processes() const { return group_->processes(); }

Share Rank::share() const { return group_->share(local_rank_); }

int64_t Rank::process_of(int64_t rank) const { return group_->process_of(rank); }

void Rank::meet_with(void* own, const std::function<void(std::span<void* const>)>& act) const {
  group_->meet(local_rank_, own, act);
}

std::vector<std::string> Rank::collect_bytes(std::string own, bool for_all) const {
  using Strings = std::vector<std::string>;
  Strings held;
  held.push_back(std::move(own));
  meet<Strings>(held, [&](const std::vector<Strings*>& local_ranks) {
    Strings local, all;
    for (Strings* local_rank : local_ranks) local.push_back(std::move(local_rank->front()));
    const auto receivers = static_cast<uint32_t>(for_all ? processes().count() : 1);
    for (std::string& bytes : processes().gather(serialized(local), receivers)) {
      if (bytes.empty()) continue;  // This process is no receiver.
      std::ranges::move(deserialized<Strings>(std::move(bytes)), std::back_inserter(all));
    }
    for (Strings* local_rank : local_ranks) *local_rank = for_all ? all : Strings();
    if (!for_all && processes().is_first()) *local_ranks.front() = std::move(all);
  });
  return held;
}

void run_ranks(int64_t local_ranks, const std::function<void(const Rank&)>& work,
               const Processes& processes) {
  const auto group = std::make_shared<RankGroup>(local_ranks, processes);
  local_ranks == 1 ? group->work_as(0, work) : group->run(work);
}

}  // namespace nnrun
