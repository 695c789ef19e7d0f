#include "base/installation.hpp"

#include <dlfcn.h>
#include <link.h>

namespace nnrun {

// Found at loading, since a library's name may be relative to a folder that the process leaves.
// Boost.DLL's this_line_location() won't do: for a program it gives argv[0].
static const std::filesystem::path binary = [] {
  Dl_info symbol;
  link_map* file = nullptr;
  dladdr1(&binary, &symbol, reinterpret_cast<void**>(&file), RTLD_DL_LINKMAP);
  std::error_code ignored;
  return std::filesystem::canonical(*file->l_name ? file->l_name : "/proc/self/exe", ignored);
}();

const std::filesystem::path& own_binary() { return binary; }

}  // namespace nnrun
