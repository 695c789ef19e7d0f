// The core as a shared library, as another program would load it.
#include "runtime/discovery.hpp"

extern "C" [[gnu::visibility("default")]] const void* last_plugin_folder() {
  static const std::filesystem::path folder = nnrun::plugin_folders().back();
  return &folder;
}
