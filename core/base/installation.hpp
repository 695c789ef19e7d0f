#pragma once

#include <filesystem>

namespace nnrun {

/// The program or shared library that nnrun's code is linked into.
const std::filesystem::path& own_binary();

/// Of the installed plugins and helper programs, for a binary in the prefix's bin/ or lib/.
inline std::filesystem::path installed_folder() {
  return own_binary().parent_path().parent_path() / NNRUN_PLUGIN_DIR;
}

}  // namespace nnrun
