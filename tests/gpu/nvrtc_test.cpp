// Which of two installed versions of NVRTC a card and a driver get.
#include "cuda/nvrtc.hpp"

#include <gtest/gtest.h>

#include "cuda/compiler.hpp"
#include "sdk/backend.hpp"

namespace nnrun::cuda {
namespace {

constexpr int pascal = 61, volta = 70, turing = 75, hopper = 90;
constexpr const char* nvrtc_13 = "libnvrtc.so.13";

/// Empty if one suits.
std::string refusal(int architecture, int driver, const std::vector<std::string>& files) {
  try {
    choose_nvrtc(architecture, driver, files);
    return "";
  } catch (const sdk::Failure& failure) {
    EXPECT_EQ(failure.status(), NNRUN_UNSUPPORTED);
    return failure.what();
  }
}

class BothVersions : public testing::Test {
 protected:
  void SetUp() override {
    if (files.back().empty() || !refusal(hopper, 13, {nvrtc_13}).empty()) {
      GTEST_SKIP() << "NVRTC 13 or 12 is missing; see ./dev drivers";
    }
  }

  const std::vector<std::string> files{nvrtc_13, NVRTC_12};
};

TEST_F(BothVersions, TheNewestThatSuitsCardAndDriverIsTaken) {
  EXPECT_EQ(choose_nvrtc(hopper, 13, files).major, 13);
  EXPECT_EQ(choose_nvrtc(turing, 13, files).major, 13);
  EXPECT_EQ(choose_nvrtc(hopper, 12, files).major, 12);
  EXPECT_EQ(choose_nvrtc(volta, 13, files).major, 12);
  EXPECT_EQ(choose_nvrtc(pascal, 13, files).major, 12);
  EXPECT_EQ(choose_nvrtc(hopper, 13, {"absent.so", NVRTC_12}).major, 12);
}

TEST_F(BothVersions, EachCompilesInOneProcess) {
  for (const int architecture : {hopper, pascal}) {
    const std::string image = compile(choose_nvrtc(architecture, 13, files),
                                      {"extern \"C\" __global__ void nothing() {}"}, architecture,
                                      "", gpu::KernelCache(nullptr))
                                  .front();
    EXPECT_TRUE(image.starts_with("\177ELF")) << "it is no machine code";
    const std::string flags = image.substr(48, 4);  // One of these bytes is the architecture.
    EXPECT_NE(flags.find(static_cast<char>(architecture)), flags.npos);
  }
}

TEST_F(BothVersions, ARefusalSaysWhichToInstall) {
  const std::string old_card = refusal(pascal, 13, {nvrtc_13, "absent.so"});
  for (const char* phrase : {"capability 6.1", "starts at 7.5", "absent.so", "Install NVRTC 12 "}) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, phrase, old_card);
  }
  for (const char* phrase : {"needs a newer driver", "Install NVRTC 12 "}) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, phrase, refusal(hopper, 12, {nvrtc_13}));
  }
}

}  // namespace
}  // namespace nnrun::cuda
