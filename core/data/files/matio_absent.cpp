#include "base/error.hpp"
#include "data/files/matio.hpp"

namespace nnrun::matio {

std::string_view list(const std::string& file) {
  throw InputError(
      "{}: this nnrun was built without matio, which reads .mat files; install libmatio-dev and "
      "build again",
      file);
}

std::string_view elements(const std::string& file, const std::string&) { return list(file); }

}  // namespace nnrun::matio
