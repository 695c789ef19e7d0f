#pragma once

#include <cfenv>

namespace nnrun::sdk {

/// Rounds to nearest and keeps subnormals on this thread while it lives. Any library built with
/// fast-math may have switched the latter off.
class DefaultFloatState {
 public:
  DefaultFloatState() {
    std::fegetenv(&outer_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatState(const DefaultFloatState&) = delete;
  ~DefaultFloatState() { std::fesetenv(&outer_); }

 private:
  std::fenv_t outer_{};
};

}  // namespace nnrun::sdk
