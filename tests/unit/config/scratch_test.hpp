#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "config/job.hpp"

namespace nnrun {

using Strings = std::vector<std::string>;

/// Runs each test in an empty current folder of its own.
class ScratchTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(mkdtemp(folder_.data()), nullptr);
    std::filesystem::current_path(folder_);
  }

  void TearDown() override {
    std::filesystem::current_path(previous_);
    std::filesystem::remove_all(folder_);
  }

  static void write(const std::filesystem::path& file, std::string_view bytes) {
    if (file.has_parent_path()) std::filesystem::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << bytes;
  }

 private:
  std::filesystem::path previous_ = std::filesystem::current_path();
  std::string folder_ = testing::TempDir() + "nnrun-XXXXXX";
};

inline std::vector<Override> overrides(const Strings& assignments) {
  std::vector<Override> parsed;
  parsed.reserve(assignments.size());
  for (const std::string& assignment : assignments) parsed.push_back(parse_override(assignment));
  return parsed;
}

inline testing::AssertionResult contains(const std::string& text, std::string_view part) {
  if (text.find(part) != text.npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "\"" << part << "\" is not in: " << text;
}

/// Whether `action` throws an InputError that says `part`.
testing::AssertionResult refuses(const auto& action, std::string_view part) {
  try {
    action();
  } catch (const InputError& error) {
    return contains(error.what(), part);
  }
  return testing::AssertionFailure() << "no error; expected: " << part;
}

/// With a byte-order mark, from text in Latin-1.
inline std::string utf16(std::string_view text, bool big_endian) {
  std::string bytes = big_endian ? "\xFE\xFF" : "\xFF\xFE";
  for (const char c : text) bytes += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return bytes;
}

}  // namespace nnrun
