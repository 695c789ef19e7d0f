#pragma once

#include <cfenv>

namespace nnrun {

/// While it lives, this thread and those that it starts round to nearest and keep subnormals. Then
/// the caller's environment is back. Any library built with fast math may have changed it, so each
/// entry point of the core and of a plugin holds one.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  ~DefaultFloatEnvironment() { std::fesetenv(&callers_); }

 private:
  std::fenv_t callers_{};
};

}  // namespace nnrun
