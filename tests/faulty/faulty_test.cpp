// nnconform as its users run it.
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdio>
#include <string>

namespace {

struct Output {
  int status = 0;
  std::string text;
};

Output run(const std::string& command) {
  FILE* pipe = popen((command + " 2>&1").c_str(), "r");
  Output output;
  for (int letter = 0; (letter = std::fgetc(pipe)) != EOF;)
    output.text += static_cast<char>(letter);
  const int status = pclose(pipe);
  output.status = WEXITSTATUS(status);
  return output;
}

Output nnconform(const std::string& arguments) { return run("'" NNCONFORM "' " + arguments); }

std::string faulty(const std::string& name) { return "'" FAULTY_FOLDER "/nnrun-" + name + ".so' "; }

void expect_output(const Output& output, int status, std::initializer_list<const char*> phrases) {
  EXPECT_EQ(output.status, status) << output.text;
  for (const char* phrase : phrases) EXPECT_PRED_FORMAT2(testing::IsSubstring, phrase, output.text);
}

struct Fault {
  const char* name;
  const char* cause;
  const char* options = "--level quick";
};

void PrintTo(const Fault& fault, std::ostream* out) { *out << fault.name; }

class FaultyPlugin : public testing::TestWithParam<Fault> {};

TEST_P(FaultyPlugin, IsCaughtAndNamedAndReplays) {
  const auto [name, cause, options] = GetParam();
  const Output output = nnconform(faulty(name) + options + " --max-failures 1");
  expect_output(output, 1, {cause});
  EXPECT_LT(output.text.find(cause), output.text.find('\n'))
      << "it is not the first failure's cause";
  const std::string marker = "replay: ";
  const size_t first = output.text.find(marker) + marker.size();
  expect_output(run(output.text.substr(first, output.text.find('\n', first) - first)), 1, {cause});
}

INSTANTIATE_TEST_SUITE_P(
    All, FaultyPlugin,
    testing::Values(Fault{"vendor_tanh", "matches the C library's tanh"},
                    Fault{"unfused_fma", "an unfused multiply-add"},
                    Fault{"sum_order", "another order: one chain"},
                    Fault{"reciprocal_solve", "an elimination rounds otherwise",
                          "--filter f32/solve-33"},
                    Fault{"hidden_pivot", "a failed pivot didn't give NaN",
                          "--level quick --filter matrix/f32"},
                    Fault{"flushed_subnormals", "a subnormal was flushed"},
                    Fault{"lost_negative_zero", "a zero has the wrong sign"},
                    Fault{"skipped_launch", "a launch was skipped"},
                    Fault{"unwritten_tail", "a tail was left unwritten"},
                    Fault{"out_of_bounds", "a guard was overwritten"},
                    Fault{"changed_input", "an input was changed"},
                    Fault{"late_drift", "late: the smallest case takes 300 steps", "--filter run/"},
                    Fault{"crash", "gather-rows: a crash: signal 11"},
                    Fault{"hang", "gather-rows: a hang", "--filter i32/gather-rows --timeout 1"},
                    Fault{"crowded_crash", "a crash: signal 6", "--level quick --filter map/"},
                    Fault{"crowded_skip", "a launch was skipped", "--level quick --filter map/"},
                    Fault{"wrong_abi", "it has ABI version 2.0"},
                    Fault{"not_a_plugin", "not an nnrun plugin"},
                    Fault{"missing_function", "a required feature is missing: erfc"},
                    Fault{"ignored_range", "gave NNRUN_OK, not NNRUN_INVALID"},
                    Fault{"changed_rounding", "changed the caller's floating-point settings"}));

TEST(Nnconform, GoesOnAfterACrashWithTheRestOfThePack) {
  expect_output(nnconform(faulty("crash") + "--level quick --filter index/ --jobs 2"), 1,
                {"FAILED: 5 of 26 cases", "index                20       5        0        0"});
}

TEST(Nnconform, ShrinksARandomProgramToOneElement) {
  expect_output(nnconform(faulty("vendor_tanh") + "--filter random/ --max-failures 1 --in-process"),
                1, {"matches the C library's tanh", "1 ULP apart", "0 tanh f32 1x1"});
}

TEST(Nnconform, NamesTheEpochInWhichTrainingDrifts) {
  expect_output(nnconform(faulty("late_drift") + "--filter training/f32/brief"), 0, {"PASSED"});
  expect_output(nnconform(faulty("late_drift") + "--filter training/f32/adam"), 1,
                {"in epoch 34, steps 298 to 306"});
}

TEST(Nnconform, SkipsF64AloudButFailsIfNothingRan) {
  expect_output(nnconform(faulty("no_f64") + "--level quick"), 0,
                {"SKIPPED", "has no f64", "PASSED"});
  expect_output(nnconform(faulty("no_f64") + "--filter f64"), 1, {"no case ran"});
  expect_output(nnconform("reference --filter no-such-case"), 1, {"no case ran"});
}

TEST(Nnconform, TellsBadUsageAndMissingBackendsFromFailures) {
  expect_output(nnconform(""), 2, {"name a backend"});
  expect_output(nnconform("reference --level huge"), 2, {"huge"});
  expect_output(nnconform("reference --eval tahn 1"), 2, {"tanh"});
  expect_output(nnconform("reference --eval tanh 1x"), 2, {"not a number"});
  expect_output(nnconform("absent"), 3, {"no backend named"});
  expect_output(nnconform(faulty("absent")), 3, {"no such file"});
  expect_output(nnconform(faulty("no_driver")), 3, {"the driver isn't installed"});
  expect_output(nnconform("reference --devices 0,1 --filter abi/names"), 3,
                {"PASSED", "no device 1"});
}

TEST(Nnconform, ShowsAValueBesideTheTrueOne) {
  expect_output(nnconform("reference --eval tanh 0.0595172755420207977"), 0,
                {"0.05944709883945793886", "0x3d737ecd"});
  expect_output(nnconform("--eval tanh 0.0595"), 0, {"0.0594298"});
  expect_output(nnconform("--eval tanh 0.0595 absent"), 3, {"no backend named"});
  expect_output(nnconform(faulty("flushed_subnormals") + "--eval exp -100"), 1,
                {"differs from reference"});
}

TEST(Nnconform, WritesJsonAndJunit) {
  const std::string arguments =
      faulty("unfused_fma") + "--level quick --filter f32/fma --filter accuracy ";
  expect_output(nnconform(arguments + "--json"), 1,
                {R"("passed": false)", R"("cause": "an unfused)", R"("worst_ulp")", R"("replay")"});
  const std::string file = testing::TempDir() + "nnconform-" + std::to_string(getpid()) + ".xml";
  EXPECT_EQ(nnconform(arguments + "--junit " + file).status, 1);
  expect_output(run("cat " + file), 0,
                {R"(tests="3" failures="1")", R"(<failure message="an unfused)", "&#60;-"});
  std::remove(file.c_str());
}

}  // namespace
