// What makes kernels fast but can't show in their results: the plan, and the use of memory.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <map>
#include <numeric>

#include "conformance/suite.hpp"
#include "gpu/lower.hpp"
#include "gpu/runtime/kernel_cache.hpp"
#include "gpu/schedule/tiling.hpp"
#include "ir/program.hpp"

namespace nnrun {
namespace {

constexpr Type f32 = Type::f32;

/// A large GPU through OpenCL, and an H100 through CUDA.
const gpu::Target plain{.shared_bytes = 48 << 10, .compute_units = 132};
const gpu::Target hopper{.dialect = &gpu::cuda_dialect(),
                         .shared_bytes = 48 << 10,
                         .unit_threads = 512,
                         .unit_shared_bytes = 227 << 10,
                         .compute_units = 132,
                         .spare_bytes = int64_t{10} << 30,
                         .syncs_work_groups = true,
                         .copies_in_background = true,
                         .has_f64_tensor_cores = true};

std::string plan_after(std::string_view wanted, Program& program, const gpu::Target& target) {
  std::string text;
  gpu::lower(program.view(), target, [&](std::string_view pass, const auto& print) {
    if (pass == wanted) text = print();
  });
  return text;
}

/// The launches of the conformance cases whose names start so, packed as nnconform runs them.
std::string launches_of_cases(std::string_view prefix, const gpu::Target& target) {
  std::map<std::string, conformance::Trial> packs;
  for (const conformance::Case& it : conformance::all_cases(conformance::Level::standard, 1)) {
    if (it.name.starts_with(prefix)) packs[it.pack].absorb(it.trial());
  }
  std::string text;
  for (auto& entry : packs) text += plan_after("launches", entry.second.program, target);
  return text;
}

void expect_phrases(const std::string& text, std::initializer_list<const char*> phrases) {
  for (const char* phrase : phrases) EXPECT_PRED_FORMAT2(testing::IsSubstring, phrase, text);
}

gpu::Module generate(Program& program) {
  return gpu::lower(program.view(), {.shared_bytes = 48 << 10, .compute_units = 100});
}

uint64_t scratch_of(const gpu::Module& module) {
  return std::accumulate(module.scratch_bytes.begin(), module.scratch_bytes.end(), uint64_t{0});
}

/// tanh(x W), for square weights.
Operand add_layer(Program& program, const Operand& x, const Operand& weights, int64_t width) {
  const Operand sum = program.local(f32, width).along(Axis::n);
  const Operand y = program.local(f32, width);
  program.matmul({1, width}, {width, 256}, sum, x.along(Axis::k),
                 weights.along(Axis::k, width).along(Axis::n));
  program.map(NNRUN_TANH, {1, width}, y.along(Axis::n), {sum});
  return y;
}

/// Ten steps, each of `layers` layers over 256 rows, then a sum across the rows and an update.
Program steps_of(int64_t width, int layers) {
  Program program;
  const Operand data = program.bound(f32, 256 * width);
  const Operand weights = program.bound(f32, width * width);
  program.loop(10, NNRUN_RANGED, [&](Axis) {
    const Operand gradient = program.local(f32, width * width).along(Axis::m, width).along(Axis::n);
    program.loop(256, NNRUN_INDEPENDENT, [&](Axis row) {
      Operand x = data.along(row, width);
      for (int layer = 0; layer < layers; ++layer) x = add_layer(program, x, weights, width);
      program.matmul({width, width}, {256, 32, true}, gradient,
                     data.along(row, width).along(Axis::m), x.along(Axis::n));
    });
    const Operand all = weights.along(Axis::m, width).along(Axis::n);
    program.map(NNRUN_SUBTRACT, {width, width}, all, {all, gradient});
  });
  return program;
}

TEST(Generator, ASmallStepIsTwoLaunchesAndStoresOnlyWhatCrossesRows) {
  Program program = steps_of(32, 5);
  const gpu::Module module = generate(program);
  EXPECT_EQ(module.launches(), 10 * 2);
  EXPECT_EQ(scratch_of(module), 256 * 32 * sizeof(float));
}

TEST(Generator, AWideLayerIsOneLaunchAndLayersShareTwoBuffers) {
  Program program = steps_of(1024, 5);
  const gpu::Module module = generate(program);
  EXPECT_EQ(module.launches(), 10 * (5 + 1));
  EXPECT_EQ(scratch_of(module), 2 * 256 * 1024 * sizeof(float));
}

TEST(Generator, LayersOfMiddlingWidthShareOneKernel) {
  Program program = steps_of(192, 5);
  EXPECT_EQ(gpu::lower(program.view(), hopper).launches(), 10 * 2);
  expect_phrases(plan_after("launches", program, hopper), {"tiles of "});
}

TEST(Generator, OddWidthsStreamFromAlignedCopiesAtNoFurtherLaunchInAStep) {
  for (const int64_t width : {100, 127, 200, 255, 257}) {
    Program program = steps_of(width, 5);
    EXPECT_EQ(gpu::lower(program.view(), hopper).launches(), 1 + 10 * 2) << width;
    EXPECT_PRED_FORMAT2(testing::IsNotSubstring, "by element",
                        plan_after("launches", program, hopper));
  }
}

TEST(Generator, ConformanceReachesPaddedWeights) {
  for (const conformance::Case& it : conformance::all_cases(conformance::Level::standard, 1)) {
    if (!it.name.ends_with("f32/1x257-of-11-129-257-131-1")) continue;
    conformance::Trial trial = it.trial();
    for (const gpu::Target& target : {hopper, plain})
      expect_phrases(plan_after("pad-lines", trial.program, target), {"copy 129x257"});
    return;
  }
  FAIL() << "the case is gone";
}

/// A layer with an activation of several instructions, and an update whose two moments come in
/// either order.
Program step_with_moments(bool starts_with_second) {
  constexpr int64_t width = 1024, rows = 256;
  const Shape line{1, width}, square{width, width};
  Program program;
  const auto whole = [](const Operand& it) { return it.along(Axis::m, width).along(Axis::n); };
  const auto state = [&] { return whole(program.bound(f32, width * width)); };
  const Operand data = program.bound(f32, rows * width), first = state(), second = state();
  const Operand weights = program.bound(f32, width * width);
  const Operand gradient = whole(program.local(f32, width * width));
  program.loop(rows, NNRUN_INDEPENDENT, [&](Axis row) {
    const Operand y = add_layer(program, data.along(row, width), weights, width).along(Axis::n);
    for (const auto function : {NNRUN_ERFC, NNRUN_LOG1P, NNRUN_ABS})
      program.map(function, line, y, {y});
    program.matmul(square, {rows, 32, true}, gradient, data.along(row, width).along(Axis::m), y);
  });
  for (const bool is_second : {starts_with_second, !starts_with_second}) {
    is_second ? program.map(NNRUN_FMA, square, second, {gradient, gradient, second})
              : program.map(NNRUN_ADD, square, first, {gradient, first});
  }
  program.map(NNRUN_FMA, square, whole(weights), {first, second, whole(weights)});
  return program;
}

TEST(Generator, AnyActivationAndAnyOrderOfAnUpdateAreEpilogues) {
  Program usual = step_with_moments(false), reordered = step_with_moments(true);
  EXPECT_EQ(gpu::lower(usual.view(), hopper).launches(), 2);
  EXPECT_EQ(plan_after("launches", reordered, hopper), plan_after("launches", usual, hopper));
}

/// Sequences of 100 steps through tanh(x U + h W), and an output at each step.
Program recurrent_layer(int64_t width) {
  constexpr int64_t rows = 64, steps = 100, inputs = 40;
  Program program;
  const Operand states = program.bound(f32, rows * (steps + 1) * width).along(Axis::n);
  const Operand x = program.bound(f32, rows * steps * inputs).along(Axis::k);
  const Operand y = program.bound(f32, rows * steps);
  const Operand weights = program.bound(f32, width * width).along(Axis::k, width).along(Axis::n);
  program.loop(rows, NNRUN_INDEPENDENT, [&](Axis row) {
    program.loop(steps, 0, [&](Axis step) {
      const Operand state = states.along(row, (steps + 1) * width).along(step, width);
      const Operand terms = state.along(Axis::n, 0).along(Axis::k);
      const Operand drive = program.local(f32, width).along(Axis::n);
      const Operand sum = program.local(f32, width).along(Axis::n);
      program.matmul({1, width}, {inputs, 256}, drive,
                     x.along(row, steps * inputs).along(step, inputs), weights);
      program.matmul({1, width}, {width, width, false, drive}, sum, terms, weights);
      program.map(NNRUN_TANH, {1, width}, state.at(width), {sum});
      program.reduce(NNRUN_ADD, {1, 1}, {width, 256}, y.along(row, steps).along(step),
                     terms.at(width));
    });
  });
  return program;
}

TEST(Generator, OnlyTheRecurrenceStaysInATimeLoop) {
  Program program = recurrent_layer(100);
  EXPECT_EQ(plan_after("distribute-loops", program, hopper), R"(independent loop i0<64
  matmul 100x100 k=40/40 b4[0+100m+1n+10000i0] <- b1[0+40m+1k+4000i0] b3[0+1n+100k]
  loop i1<100
    matmul 1x100 k=100/100 b5[0+1n+100i0] <- b0[0+1k+10100i0+100i1] b3[0+1n+100k] b4[0+1n+10000i0+100i1]
    tanh 1x100 b0[100+1n+10100i0+100i1] <- b5[0+1n+100i0]
  reduce 100x1 k=100/100 b2[0+1m+100i0] <- b0[100+100m+1k+10100i0]
)");
}

TEST(Generator, ATimeLoopStaysWholeWithoutMemoryToSpare) {
  Program program = recurrent_layer(100);
  gpu::Target full = hopper;
  full.spare_bytes = 0;
  EXPECT_EQ(plan_after("distribute-loops", program, full), plan_after("parse", program, full));
}

TEST(Generator, AWideRecurrenceIsOneKernelWhereWorkGroupsCanWaitForEachOther) {
  Program program = recurrent_layer(800);
  const gpu::Module module = gpu::lower(program.view(), hopper);
  EXPECT_LT(module.launches(), 10);
  const auto scan = std::ranges::find_if(module.kernels, &gpu::Kernel::is_cooperative);
  ASSERT_NE(scan, module.kernels.end());
  EXPECT_LE(scan->work_groups, hopper.compute_units);
  EXPECT_GE(gpu::lower(program.view(), plain).launches(), 100);
}

TEST(Generator, ConformanceReachesEveryWayToRunLayersAndRecurrences) {
  expect_phrases(
      launches_of_cases("recurrence/", hopper),
      {"scan in 1 parts", "weights in registers", "weights in shared memory", "in rounds"});
  expect_phrases(launches_of_cases("recurrence/", plain), {"scan in 1 parts", "loop i2"});
  expect_phrases(launches_of_cases("layers/", hopper),
                 {"aligned", "swizzled", "by element", "uneven slices"});
  expect_phrases(launches_of_cases("layers/", plain), {"tiles of "});
  expect_phrases(launches_of_cases("members/", hopper), {"132 x 512 threads: a member's step"});
}

TEST(Generator, ConformanceReachesJoinedTapsVectorsAndDataflows) {
  expect_phrases(launches_of_cases("convolution/", hopper),
                 {"copied, 1 folds", "copied, 2 folds", "slices, 2 folds", "map in vectors"});
  expect_phrases(launches_of_cases("convolution/", plain),
                 {"fetched, 1 folds", "fetched, 2 folds"});
  expect_phrases(launches_of_cases("large-matrix/", hopper),
                 {"factorization as dataflow", "solve as dataflow", "triangular solve\n"});
}

TEST(Generator, AFactorizationAndItsSolveAreALaunchEachAfterTheirFlags) {
  constexpr int64_t size = 2000;
  Program program;
  const Operand factor = program.local(f32, size * size).along(Axis::m, size);
  program.cholesky(size, factor.along(Axis::n),
                   program.bound(f32, size * size).along(Axis::m, size).along(Axis::n));
  program.solve({size, 1}, program.bound(f32, size).along(Axis::m), factor.along(Axis::k),
                program.bound(f32, size).along(Axis::m));
  EXPECT_EQ(gpu::lower(program.view(), hopper).launches(), 4);
  EXPECT_EQ(gpu::lower(program.view(), plain).launches(), 2 * 63);
}

TEST(Generator, EqualWorkOnOtherOperandsIsCompiledOnce) {
  Program program;
  for (const int64_t count : {1000, 1000, 999, 1000}) {
    const Operand all = program.bound(f32, 2000).at(count).along(Axis::n);
    program.reduce(NNRUN_ADD, {1, count}, {1, 1}, program.bound(f32, count).along(Axis::n), all);
  }
  EXPECT_EQ(plan_after("merge-twins", program, plain), R"(kernel 0
  12 x 256 threads: instruction 0 on (): direct sum in 1 slices, and 2 more like it
  4 x 256 threads: instruction 2 on (): direct sum in 1 slices
)");
}

TEST(Generator, ThePlanSaysWhichMemoryEachParameterIs) {
  Program program = steps_of(32, 5);
  expect_phrases(plan_after("memory", program, plain), {"at memory #"});
  const gpu::Module module = gpu::lower(program.view(), plain);
  const std::vector<int>& memories = module.kernels.front().memories;
  expect_phrases(
      plan_after("emit", program, plain),
      {fmt::format("  memory is #{}\n  memory_1 is #{}\n", memories.at(0), memories.at(1))
           .c_str()});
  expect_phrases(module.sources.front(),
                 {"kernel_0_(__global char* memory, __global char* memory_1"});
}

TEST(Generator, IndicesWidenForHugeBuffers) {
  for (const int64_t rows : {1, 1 << 12}) {
    Program program;
    const Operand all = program.bound(f32, rows << 20).along(Axis::m, 1 << 20).along(Axis::n);
    program.map(NNRUN_EXP, {rows, 1 << 20}, all, {all});
    EXPECT_EQ(generate(program).sources.front().find("typedef int64 index_t") != std::string::npos,
              rows > 1);
  }
}

TEST(Generator, TheTargetSaysWhereIndicesWiden) {
  Program program = steps_of(32, 1);
  expect_phrases(gpu::lower(program.view(), {.narrow_index_limit = 0}).sources.front(),
                 {"typedef int64 index_t"});
}

TEST(Generator, EachKernelStandsInOneOfSeveralSources) {
  Program program = steps_of(1024, 5);
  const gpu::Module module = gpu::lower(program.view(), {.most_sources = 4});
  ASSERT_EQ(module.sources.size(), 4);
  for (const gpu::Kernel& kernel : module.kernels) {
    for (size_t source = 0; source < module.sources.size(); ++source) {
      EXPECT_EQ(module.sources[source].find(kernel.name) != std::string::npos,
                source == kernel.source);
    }
  }
}

TEST(Generator, ConformanceReachesEveryTileOnHopper) {
  std::string text;
  for (const char* prefix : {"large", "matmul", "skinny"}) {
    text += launches_of_cases(prefix, hopper) + launches_of_cases(prefix, plain);
  }
  for (const gpu::Tile& tile : gpu::all_tiles()) {
    const std::string name = fmt::format("tile {}x{}x{}, {}x{}", tile.rows, tile.columns,
                                         tile.depth, tile.own_rows, tile.own_columns);
    EXPECT_TRUE(text.find(name) != std::string::npos) << name;
  }
  expect_phrases(text, {"shared tree"});
}

TEST(Generator, OnlyALargeMatrixTimesAVectorIsStaged) {
  for (const int64_t size : {64, 4096}) {
    Program program;
    program.matmul({size, 1}, {size, 256}, program.bound(f32, size).along(Axis::m),
                   program.bound(f32, size * size).along(Axis::m, size).along(Axis::k),
                   program.bound(f32, size).along(Axis::k));
    const gpu::Module module = gpu::lower(program.view(), {.dialect = &gpu::cuda_dialect(),
                                                           .unit_shared_bytes = 200 << 10,
                                                           .copies_in_background = true});
    EXPECT_EQ(module.sources.front().find("staged sum") != std::string::npos, size > 64);
  }
}

TEST(KernelCache, GivesBackOnlyAWholeEntryOfTheSameKey) {
  const std::string folder = testing::TempDir() + "nnrun-kernels-" + std::to_string(getpid());
  const gpu::KernelCache cache(folder.c_str());
  const std::string binary("code\0\nmore", 10);
  EXPECT_EQ(cache.find("driver 1"), std::nullopt);
  cache.store("driver 1", binary);
  EXPECT_EQ(cache.find("driver 1"), binary);
  EXPECT_EQ(cache.find("driver 2"), std::nullopt);
  EXPECT_TRUE(cache.has("driver 1"));
  EXPECT_FALSE(cache.has("driver 2"));

  const std::filesystem::path file = std::filesystem::directory_iterator(folder)->path();
  std::filesystem::resize_file(file, std::filesystem::file_size(file) - 1);
  EXPECT_EQ(cache.find("driver 1"), std::nullopt);
  cache.store("driver 1", binary);
  EXPECT_EQ(cache.find("driver 1"), binary);
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace nnrun
