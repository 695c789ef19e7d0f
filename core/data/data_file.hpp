#pragma once

#include <filesystem>
#include <string>

namespace nnrun {

struct DataFile {
  std::string key;  ///< "data.train", "data.validation" or "data.test"
  std::filesystem::path path;
  std::string sha256;  ///< Of the file as it is stored
};

}  // namespace nnrun
