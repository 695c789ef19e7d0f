// What makes kernels fast but can't show in their results: fusion, and the use of memory.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <numeric>

#include "conformance/suite.hpp"
#include "gpu/lower.hpp"
#include "gpu/runtime/kernel_cache.hpp"
#include "gpu/schedule/tiling.hpp"
#include "ir/program.hpp"

namespace nnrun {
namespace {

constexpr Type f32 = Type::f32;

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

double launches_of_time_loop(int64_t width) {
  Program program;
  const Operand states = program.bound(f32, width * 8 * 101);
  const Operand weights = program.bound(f32, width * width);
  program.loop(8, NNRUN_INDEPENDENT, [&](Axis row) {
    program.loop(100, 0, [&](Axis step) {
      const Operand state = states.along(row, 101 * width).along(step, width);
      const Operand next = add_layer(program, state, weights, width);
      program.map(NNRUN_COPY, {1, width}, state.at(width).along(Axis::n), {next.along(Axis::n)});
    });
  });
  return generate(program).launches();
}

TEST(Generator, ATimeLoopIsOneKernelUnlessItsLayerIsHuge) {
  EXPECT_EQ(launches_of_time_loop(32), 1);
  EXPECT_EQ(launches_of_time_loop(512), 1);
  EXPECT_EQ(launches_of_time_loop(2048), 100);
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
  const gpu::Target opencl{.shared_bytes = 48 << 10, .compute_units = 132};
  gpu::Target cuda = opencl;
  cuda.unit_shared_bytes = 227 << 10;
  cuda.copies_in_background = cuda.has_f64_tensor_cores = true;
  std::string text;
  for (const conformance::Case& it : conformance::all_cases(conformance::Level::standard, 1)) {
    if (!it.name.starts_with("large/")) continue;
    conformance::Trial trial = it.trial();
    for (const gpu::Target& target : {cuda, opencl}) {
      text += gpu::lower(trial.program.view(), target).sources.front();
    }
  }
  for (const gpu::Tile& tile : gpu::all_tiles()) {
    const std::string name = fmt::format("tile {}x{}x{}, {}x{}", tile.rows, tile.columns,
                                         tile.depth, tile.own_rows, tile.own_columns);
    EXPECT_TRUE(text.find(name) != std::string::npos) << name;
  }
}

TEST(Generator, OnlyALargeMatrixTimesAVectorIsStaged) {
  for (const int64_t size : {64, 4096}) {
    Program program;
    program.matmul({size, 1}, {size, 256}, program.bound(f32, size).along(Axis::m),
                   program.bound(f32, size * size).along(Axis::m, size).along(Axis::k),
                   program.bound(f32, size).along(Axis::k));
    const gpu::Module module =
        gpu::lower(program.view(), {.unit_shared_bytes = 200 << 10, .copies_in_background = true});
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

  const std::filesystem::path file = std::filesystem::directory_iterator(folder)->path();
  std::filesystem::resize_file(file, std::filesystem::file_size(file) - 1);
  EXPECT_EQ(cache.find("driver 1"), std::nullopt);
  cache.store("driver 1", binary);
  EXPECT_EQ(cache.find("driver 1"), binary);
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace nnrun
