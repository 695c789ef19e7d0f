#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

#include "base/error.hpp"
#include "run/check/known_answers.hpp"
#include "runtime/discovery.hpp"

namespace nnrun {
namespace {

namespace fs = std::filesystem;

class Loader : public testing::Test {
 protected:
  Loader() {
    fs::create_directories(folder_);
    setenv("NNRUN_PLUGIN_PATH", (folder_.string() + "::" PLUGIN_FOLDER ":" FAULTY_FOLDER).c_str(),
           1);
  }
  ~Loader() override { fs::remove_all(folder_); }

  static void expect_refusal(const char* reason, const std::function<void()>& call) {
    try {
      call();
      ADD_FAILURE() << "no error, though " << reason;
    } catch (const SystemError& error) {
      EXPECT_PRED_FORMAT2(testing::IsSubstring, reason, error.what());
    }
  }

  const fs::path folder_ = testing::TempDir() + "nnrun-loader-" + std::to_string(getpid());
};

TEST_F(Loader, GivesTheReasonForEachRefusalAndStillLoadsTheOthers) {
  std::ofstream(folder_ / "nnrun-text.so") << "not a library";
  fs::copy_file(PLUGIN_FOLDER "/nnrun-reference.so", folder_ / "nnrun-renamed.so");
  const std::string unwrapped = "can't be loaded: " + folder_.string();
  expect_refusal(unwrapped.c_str(), [] { load_plugin("text"); });
  expect_refusal("write ./nnrun-mine.so", [] { load_plugin("nnrun-mine.so"); });
  expect_refusal("--devices", [] { load_plugin("reference:0"); });
  expect_refusal("calls itself \"reference\"", [] { load_plugin("renamed"); });
  expect_refusal("doesn't export nnrun_plugin_entry", [] { load_plugin("not_a_plugin"); });
  expect_refusal("ABI version 2.0", [] { load_plugin("wrong_abi"); });
  expect_refusal("no backend named \"absent\"", [] { load_plugin("absent"); });
  expect_refusal("driver isn't installed", [] { Device(load_plugin("no_driver"), 0); });
  expect_refusal("no device 1", [] { Device(load_plugin("reference"), 1); });
}

TEST_F(Loader, PrefersTheEarlierFolderAndIgnoresTheCurrentOne) {
  fs::copy_file(PLUGIN_FOLDER "/nnrun-reference.so", folder_ / "nnrun-reference.so");
  EXPECT_EQ(load_plugin("reference").file().parent_path(), folder_);
  for (const fs::path& folder : plugin_folders()) EXPECT_NE(folder, fs::current_path());
}

TEST_F(Loader, ASharedLibraryLooksInItsOwnInstallation) {
  fs::create_directory(folder_ / "lib");
  fs::copy_file(EMBEDDED_CORE, folder_ / "lib/core.so");
  const void* found = load_entry(folder_ / "lib/core.so", "last_plugin_folder")();
  EXPECT_EQ(*static_cast<const fs::path*>(found), fs::canonical(folder_) / "lib/nnrun");
}

TEST_F(Loader, SurveysAPluginInThisProcess) {
  const SurveyedPlugin sound = survey_plugin({"reference", PLUGIN_FOLDER "/nnrun-reference.so"});
  const SurveyedPlugin broken = survey_plugin({"no_driver", FAULTY_FOLDER "/nnrun-no_driver.so"});
  EXPECT_EQ(sound.file.name, "reference");
  EXPECT_EQ(sound.failure, "");
  EXPECT_EQ(sound.devices.size(), 1U);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "driver isn't installed", broken.failure);
  EXPECT_TRUE(broken.devices.empty());
}

TEST_F(Loader, RefusesByNameWhatADeviceLacks) {
  const auto prepare = [](const char* plugin, Type type) {
    Program program;
    program.map(NNRUN_ERFC, {}, program.local(type, 1), {constant(type, 1)});
    Device(load_plugin(plugin), 0).prepare(program, {});
  };
  expect_refusal("lacks the function erfc", [&] { prepare("missing_function", Type::f32); });
  expect_refusal("has no f64", [&] { prepare("no_f64", Type::f64); });
}

TEST_F(Loader, KnownAnswersPassASoundDeviceAndNameWhatDiffersOnOthers) {
  for (const Type type : {Type::f32, Type::f64}) {
    EXPECT_TRUE(
        conformance::check_known_answers(Device(load_plugin("reference"), 0), type).empty());
  }
  for (const auto& [plugin, topic] : {std::pair{"vendor_tanh", "tanh"},
                                      {"unfused_fma", "a fused multiply-add"},
                                      {"sum_order", "a tree of five"},
                                      {"flushed_subnormals", "subnormals"},
                                      {"lost_negative_zero", "underflows to -0"}}) {
    const auto complaints =
        conformance::check_known_answers(Device(load_plugin(plugin), 0), Type::f32);
    ASSERT_FALSE(complaints.empty()) << plugin;
    EXPECT_PRED_FORMAT2(testing::IsSubstring, topic, complaints.front());
  }
}

}  // namespace
}  // namespace nnrun
