#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace nnrun {

/// A program adds the number of the signal to `stopped`.
enum class ExitCode { done, mismatch, bad_input, failed, diverged, stopped = 128 };

/// A failure that the user can act on. Its message is complete as it stands.
class Error : public std::runtime_error {
 public:
  Error(ExitCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  ExitCode exit_code() const { return code_; }

 private:
  ExitCode code_;
};

template <ExitCode Code>
class ErrorWithCode : public Error {
 public:
  template <typename... Args>
  explicit ErrorWithCode(fmt::format_string<Args...> format, Args&&... args)
      : Error(Code, fmt::format(format, std::forward<Args>(args)...)) {}
};

/// Bad usage, job or data. Where there is a place, the message starts with "file:line: ".
using InputError = ErrorWithCode<ExitCode::bad_input>;
/// A backend, device or disk failed.
using SystemError = ErrorWithCode<ExitCode::failed>;
using DivergenceError = ErrorWithCode<ExitCode::diverged>;

}  // namespace nnrun
