#include "api/call.hpp"

#include "run/failure.hpp"

namespace nnrun::api {
namespace {

thread_local std::string last_message;

static_assert(NNRUN_BAD_INPUT == static_cast<int>(ExitCode::bad_input) &&
              NNRUN_SYSTEM_ERROR == static_cast<int>(ExitCode::failed) &&
              NNRUN_DIVERGED == static_cast<int>(ExitCode::diverged) &&
              NNRUN_STOPPED == static_cast<int>(ExitCode::stopped));

}  // namespace

nnrun_code report_failure() noexcept {
  try {
    const Error error = as_error(std::current_exception());
    last_message = error.what();
    return static_cast<nnrun_code>(error.exit_code());
  } catch (...) {
    last_message = "unknown failure";  // Short enough to need no memory.
    return NNRUN_SYSTEM_ERROR;
  }
}

std::vector<Override> overrides_of(const nnrun_setting* settings, size_t count, const char* where) {
  std::vector<Override> overrides;
  for (const auto& [key, value] : listed(settings, count, "settings")) {
    overrides.push_back(
        {required(key, "a setting's key"), required(value, "a setting's value"), where});
  }
  return overrides;
}

void ListenerObserver::note(std::string_view lines) {
  if (listener_.note != nullptr) listener_.note(listener_.context, std::string(lines).c_str());
}

void ListenerObserver::warn(std::string_view message) {
  if (listener_.warn != nullptr) listener_.warn(listener_.context, std::string(message).c_str());
}

void ListenerObserver::show(const nnrun_progress& now) const {
  if (listener_.progress != nullptr) listener_.progress(listener_.context, &now);
}

bool ListenerObserver::should_stop() const {
  return listener_.should_stop != nullptr && listener_.should_stop(listener_.context) != 0;
}

void ListenerObserver::heed_stop() const {
  if (should_stop()) throw Error(ExitCode::stopped, "stopped");
}

}  // namespace nnrun::api

const char* nnrun_version() { return NNRUN_VERSION; }

const char* nnrun_last_error() { return nnrun::api::last_message.c_str(); }
