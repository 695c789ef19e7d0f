#pragma once

#include <span>
#include <vector>

#include "base/error.hpp"
#include "config/job.hpp"
#include "nnrun/nnrun.h"
#include "train/observer.hpp"

// What every function of the C library does with its arguments and its failures.
namespace nnrun::api {

/// Keeps the message of the exception at hand for `nnrun_last_error`.
nnrun_code report_failure() noexcept;

nnrun_code guarded(const auto& work) noexcept {
  try {
    work();
    return NNRUN_DONE;
  } catch (...) {
    return report_failure();
  }
}

template <typename T>
T* required(T* argument, const char* name) {
  if (argument == nullptr) throw InputError("{} is NULL", name);
  return argument;
}

template <typename T>
std::span<const T> listed(const T* first, size_t count, const char* name) {
  return {count > 0 ? required(first, name) : nullptr, count};
}

/// `guarded` for work that returns the call's result.
template <typename T>
nnrun_code giving(T** result, const auto& work) noexcept {
  return guarded([&] {
    *required(result, "the place for the result") = nullptr;
    *result = work();
  });
}

/// `where` stands for them in messages.
std::vector<Override> overrides_of(const nnrun_setting* settings, size_t count, const char* where);

/// Tells a listener what it hears, at once.
class ListenerObserver : public Observer {
 public:
  explicit ListenerObserver(const nnrun_listener* listener)
      : listener_(listener != nullptr ? *listener : nnrun_listener{}) {}

  void note(std::string_view lines) override;
  void warn(std::string_view message) override;
  void show(const nnrun_progress& now) const;
  bool should_stop() const;
  /// Throws if it should.
  void heed_stop() const;

 private:
  nnrun_listener listener_;
};

}  // namespace nnrun::api
