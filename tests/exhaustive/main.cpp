#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <exception>
#include <string>
#include <thread>
#include <vector>

#include "sweep.hpp"

namespace {

bool report(const nnrun::SweptFunction& function, unsigned threads) {
  const nnrun::WorstCase worst = function.sweep(threads);
  const bool within = worst.ulp <= function.bound_ulp;
  std::printf("%-8s %.4f ULP at %.9g (%a), %s the bound of %g\n",
              std::string(function.name).c_str(), worst.ulp, worst.input, worst.input,
              within ? "within" : "OVER", function.bound_ulp);
  std::fflush(stdout);
  return within;
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::string> names;
  for (const auto& function : nnrun::swept_functions()) names.emplace_back(function.name);
  unsigned threads = std::max(1U, std::thread::hardware_concurrency());

  CLI::App app("Finds the worst error of each f32 math function over all 2^32 inputs.");
  app.add_option("functions", names, "Default: all")->check(CLI::IsMember(names));
  app.add_option("--threads", threads, "Default: all cores")->check(CLI::Range(1, 1024));
  CLI11_PARSE(app, argc, argv);

  bool all_within = true;
  for (const auto& function : nnrun::swept_functions()) {
    if (std::ranges::count(names, function.name) > 0) all_within &= report(function, threads);
  }
  return all_within ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "math_exhaustive: %s\n", error.what());
  return 2;
}
