#pragma once

#include <nanobind/nanobind.h>
#include <nnrun/nnrun.h>

#include <exception>
#include <string_view>

namespace nnrun::python {

namespace nb = nanobind;

/// A message may quote a file's name that isn't UTF-8.
nb::object str_of(std::string_view text);

/// Raises the package's exception for that code.
[[noreturn]] void fail(nnrun_code code, std::string_view message);

/// Passes what the library says to a Python object with the methods `note`, `warn` and `progress`.
/// An exception in those, or in a signal's handler, stops the call and is raised at its end.
class Listener {
 public:
  /// It may be null for a call that says nothing.
  explicit Listener(nb::handle audience = {}) : audience_(audience) {}

  /// `work` gets the C listener and returns a code. Other Python threads run meanwhile.
  void call(const auto& work) {
    const nnrun_listener listener{this, note, warn, progress, should_stop};
    nnrun_code code = NNRUN_DONE;
    unlocked([&] { code = work(&listener); });
    if (failure_) std::rethrow_exception(failure_);
    if (code != NNRUN_DONE) fail(code, nnrun_last_error());
  }

  /// `work` runs without the GIL, and doesn't throw.
  void unlocked(const auto& work) {
    thread_ = PyEval_SaveThread();
    work();
    take_gil();
  }

 private:
  static void note(void* self, const char* lines);
  static void warn(void* self, const char* message);
  static void progress(void* self, const nnrun_progress* now);
  static int should_stop(void* self);
  /// Whether Python has raised an exception by now.
  static bool in_python(void* self, const auto& work);
  void take_gil();

  nb::handle audience_;
  PyThreadState* thread_ = nullptr;
  std::exception_ptr failure_;
};

}  // namespace nnrun::python
