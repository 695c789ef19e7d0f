#include "listener.hpp"

#include <chrono>
#include <thread>

namespace nnrun::python {

nb::object str_of(std::string_view text) {
  PyObject* decoded =
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "backslashreplace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal(decoded);
}

void fail(nnrun_code code, std::string_view message) {
  const nb::object text = str_of(message);
  const nb::object type = nb::module_::import_("nnrun._errors").attr("BY_STATUS")[nb::int_(code)];
  PyErr_SetObject(type.ptr(), text.ptr());
  throw nb::python_error();
}

/// At its exit, Python before 3.14 unwinds a daemon thread that asks for the GIL, and that would
/// abort the process. So the thread waits for the end instead, as it does from 3.14 on.
void Listener::take_gil() {
  struct Unwinding {
    bool goes_on = true;
    ~Unwinding() {
      while (goes_on) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  } unwinding;
  PyEval_RestoreThread(thread_);
  unwinding.goes_on = false;
}

bool Listener::in_python(void* self, const auto& work) {
  Listener& listener = *static_cast<Listener*>(self);
  if (listener.failure_) return true;
  listener.take_gil();
  try {
    work(listener.audience_);
  } catch (...) {
    listener.failure_ = std::current_exception();
  }
  PyEval_SaveThread();
  return static_cast<bool>(listener.failure_);
}

void Listener::note(void* self, const char* lines) {
  in_python(self, [&](nb::handle to) { to.attr("note")(str_of(lines)); });
}

void Listener::warn(void* self, const char* message) {
  in_python(self, [&](nb::handle to) { to.attr("warn")(str_of(message)); });
}

void Listener::progress(void* self, const nnrun_progress* now) {
  in_python(self, [&](nb::handle to) { to.attr("progress")(now->share, str_of(now->text)); });
}

int Listener::should_stop(void* self) {
  return in_python(self, [](nb::handle) {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  });
}

}  // namespace nnrun::python
