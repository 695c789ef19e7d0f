#include <gtest/gtest.h>
#include <unistd.h>

#include <bit>
#include <cstring>
#include <fstream>
#include <numeric>
#include <sstream>

#include "base/error.hpp"
#include "ir/parallel/shards.hpp"
#include "runtime/parallel/link.hpp"
#include "runtime/parallel/streamed_data.hpp"
#include "train/loading.hpp"
#include "train/trainer.hpp"
#include "unit/train/plans.hpp"

namespace nnrun {
namespace {

/// `cpu` has transfers of its own, and `reference` goes through the host.
Device open(const char* plugin, uint64_t memory_limit = 0) {
  return {Plugin::load(plugin), 0, 1, memory_limit};
}

/// What each of `count` devices returns.
template <typename Work>
auto on_devices(const char* plugin, int64_t count, const Work& work) {
  std::vector<std::invoke_result_t<Work, Device, std::shared_ptr<DeviceLink>>> results(count);
  run_ranks(count, [&](const Rank& rank) {
    const Device device = open(plugin);
    results[rank.local_rank()] = work(device, std::make_shared<DeviceLink>(rank, device));
  });
  return results;
}

TEST(Dealing, GivesEveryDeviceWholeSubtreesAndNoneMoreThanItMust) {
  for (int64_t blocks = 1; blocks <= 33; ++blocks) {
    for (int64_t devices = 1; devices <= blocks + 1; ++devices) {
      const auto dealt = deal_subtrees(blocks, devices);
      ASSERT_EQ(std::ssize(dealt), std::min(blocks, devices));
      int64_t next = 0;
      for (const std::vector<Subtree>& own : dealt) {
        const int64_t start = next;
        for (const auto [first, count] : own) {
          const auto span = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(count)));
          ASSERT_TRUE(first == next && first % span == 0);
          ASSERT_TRUE(count == span || first + count == blocks);
          next += count;
        }
        ASSERT_TRUE(next > start && next - start <= divide_up(blocks, devices));
      }
      ASSERT_EQ(next, blocks);
    }
  }
  const std::vector<std::vector<Subtree>> thirds{{{0, 4}, {4, 2}}, {{6, 2}, {8, 4}}, {{12, 4}}};
  EXPECT_EQ(deal_subtrees(16, 3), thirds);
}

struct SharedTriangle {
  static constexpr int64_t size = 256, blocks = 16;
  std::vector<double> lower;
  uint64_t bytes_sent = 0;
  bool has_work = false;

  static SharedTriangle compute(const Device& device, const std::shared_ptr<DeviceLink>& link) {
    Workspace workspace(device, 1, link);
    std::vector<double> rows(blocks * size);
    for (int index = 0; double& value : rows) value = 1.0 / (++index % 97 + 1);
    workspace.allocate("rows", Type::f64, blocks * size).write(rows);
    NamedProgram program(false, workspace.share());
    const Shape shape{size, size, true};
    const auto write = [&](Subtree own) {
      const Operand terms = program.common("rows", Type::f64, blocks * size)
                                .at(own.first * size)
                                .along(Axis::k, size);
      const TensorView sum{program.local(Type::f64, size * size), shape};
      program.matmul(shape, {own.count, 1}, sum.elements(), terms.along(Axis::m),
                     terms.along(Axis::n));
      return std::vector{sum};
    };
    const TensorView total = sum_over_shards(program, blocks, write).front();
    const TensorView result{program.named("result", Type::f64, size * size), shape};
    program.map(NNRUN_COPY, shape, result.elements(), {total.elements()});
    workspace.prepare(program).run();
    SharedTriangle triangle{{}, link->bytes_sent(), link->has_work()};
    const std::vector<double> all = workspace["result"].read();
    for (int64_t row = 0; row < size; ++row) {
      triangle.lower.insert(triangle.lower.end(), &all[row * size], &all[row * size + row] + 1);
    }
    return triangle;
  }
};

TEST(SharedSum, SendsLessThanTwiceItsSizeAndLeavesMostOfAnUpperTriangleBehind) {
  const std::vector<double> expected = on_devices(CPU_PLUGIN, 1, SharedTriangle::compute)[0].lower;
  constexpr uint64_t packed = SharedTriangle::size * SharedTriangle::size * 9 / 16 * sizeof(double);
  for (const int64_t count : {2, 4, 8, 16}) {
    for (const SharedTriangle& it : on_devices(CPU_PLUGIN, count, SharedTriangle::compute)) {
      EXPECT_TRUE(it.lower == expected) << count;
      EXPECT_EQ(it.bytes_sent, 2 * packed * (count - 1) / count);
    }
  }
}

TEST(SharedSum, ReachesADeviceWithoutAShare) {
  const auto all = on_devices(REFERENCE_PLUGIN, 17, SharedTriangle::compute);
  EXPECT_TRUE(all[16].lower == on_devices(CPU_PLUGIN, 1, SharedTriangle::compute)[0].lower);
  EXPECT_TRUE(all[15].has_work);
  EXPECT_FALSE(all[16].has_work);
}

TEST(Ranks, AllStopWithTheCauseWhenOneFails) {
  try {
    run_ranks(3, [](const Rank& rank) {
      EXPECT_EQ(rank.all_gather(std::to_string(rank.local_rank())),
                (std::vector<std::string>{"0", "1", "2"}));
      if (rank.local_rank() == 1) throw SystemError("the device is gone");
      rank.all_gather(0);
      ADD_FAILURE() << "a meeting took place without one rank";
    });
    ADD_FAILURE() << "the failure was lost";
  } catch (const SystemError& error) {
    EXPECT_STREQ(error.what(), "rank 1: the device is gone");
  }
}

TEST(Streaming, FollowsNestedLoopsAndIndicesThatAnEarlierIterationLeft) {
  std::vector<float> table(200);
  std::iota(table.begin(), table.end(), 0.5F);
  const auto copy_rows = [&](std::span<const int32_t> rows, std::byte* out) {
    for (size_t place = 0; const int32_t row : rows)
      std::memcpy(out + 8 * place++, &table[size_t{2} * row], 8);
  };
  const auto run = [&](bool is_streamed) {
    Workspace workspace(open(REFERENCE_PLUGIN));
    if (is_streamed) {
      workspace.stream(std::make_shared<StreamedData>(
          StreamedData{{{"table", HostTable{Type::f32, 100, 2, copy_rows}}}}));
    } else {
      workspace.allocate("table", Type::f32, 200).memory.write(table);
    }
    NamedProgram program;
    const Operand second_column = program.common("table", Type::f32, 200).at(1).along(Axis::k, 2);
    const Operand out = program.named("out", Type::f32, 60).along(Axis::n);
    const Operand shift = program.named("shift", Type::i32, 1);
    program.loop(3, NNRUN_RANGED, [&](Axis outer) {
      program.loop(4, 0, [&](Axis inner) {
        const Operand rows = program.local(Type::i32, 5).along(Axis::n);
        program.iota({1, 5}, rows,
                     Operand().at(-2).along(outer, 41).along(inner, 7).along(Axis::n));
        program.map(NNRUN_ADD, {1, 5}, rows, {rows, shift});
        program.gather({1, 5}, out.along(outer, 20).along(inner, 5), second_column, 100, rows);
      });
      program.map(NNRUN_ADD, {}, shift, {shift, constant(Type::i32, 3)});
    });
    const Routine routine = workspace.prepare(program);
    routine.run(0, 1);
    routine.run(1);
    return workspace["out"].read();
  };
  EXPECT_EQ(run(true), run(false));
}

/// 3,000 rows of 24 inputs, in 100 runs.
Plan plan_with(const std::string& words) {
  const std::string file = testing::TempDir() + "nnrun_parallel_" + std::to_string(getpid());
  {
    std::ofstream table(file);
    for (int column = 0; column < 24; ++column) table << 'x' << column << ',';
    table << "w,run,label,y\n";
    for (int row = 0; row < 3000; ++row) {
      for (int column = 0; column < 24; ++column)
        table << (row * (column + 3) + column) % 101 << ',';
      table << 1 + row % 3 << ',' << row / 30 << ",c" << row % 4 << ',' << row % 11 * 0.37 << '\n';
    }
  }
  std::vector<Override> keys{{"data.train", file}, {"data.validation", "0.05"}};
  std::istringstream all(words);
  for (std::string word; all >> word;) keys.push_back(parse_override(word));
  Plan plan = make_plan(make_job(keys));
  std::filesystem::remove(file);
  return plan;
}

/// Two epochs of two members: their losses, and then their weights.
std::vector<double> train_briefly(const Plan& plan, const Device& device,
                                  const std::shared_ptr<DeviceLink>& link) {
  const Plan both = with_seeds(plan, {1, 2});
  Workspace workspace = load_workspace(both, device, link);
  const std::unique_ptr<Trainer> trainer = make_trainer(both, workspace);
  std::vector<double> trace;
  for (const int64_t epoch : {0, 1}) {
    for (const EpochResult& result : trainer->run_epoch(epoch)) trace.push_back(result.loss);
  }
  for (const double weight : workspace[array::weights].read()) trace.push_back(weight);
  return trace;
}

class Training : public testing::TestWithParam<const char*> {};

TEST_P(Training, HasTheSameBitsOnAnyNumberOfDevicesAndWithStreamedData) {
  const Plan plan = plan_with(GetParam());
  const std::vector<double> expected = train_briefly(plan, open(CPU_PLUGIN), nullptr);
  const bool is_large = plan.memory_limit == 0;
  for (const int64_t count : is_large ? std::vector{3} : std::vector{2, 3, 5}) {
    for (const auto& trace :
         on_devices(CPU_PLUGIN, count, std::bind_front(train_briefly, std::cref(plan)))) {
      EXPECT_TRUE(trace == expected) << count << " devices";
    }
  }
  if (is_large) return;
  const uint64_t limit = streamed_bytes(plan, open(CPU_PLUGIN, 1)) * 85 / 100;
  ASSERT_GT(streamed_bytes(plan, open(CPU_PLUGIN, limit)), limit);
  EXPECT_TRUE(train_briefly(plan, open(CPU_PLUGIN, limit), nullptr) == expected);
  run_ranks(3, [&](const Rank& rank) {
    const Device device = open(CPU_PLUGIN, limit);
    EXPECT_TRUE(train_briefly(plan, device, std::make_shared<DeviceLink>(rank, device)) ==
                expected);
  });
}

constexpr const char* jobs[] = {
    "data.targets=label data.sample_weight=w model.hidden=7 model.dropout=0.2 train.batch=150 "
    "train.clip_norm=0.1 train.optimizer=adam backend.memory_limit=0.25",
    "data.targets=y data.sequence=run model.hidden=3 model.delays=-1:1 train.batch=65 "
    "train.optimizer=sgd backend.memory_limit=0.25",
    "data.targets=y data.sequence=run model.hidden=3 model.cell=gru model.feedback=1 train.batch=6 "
    "train.optimizer=adam backend.memory_limit=0.25",
    "data.targets=y model.hidden=3 train.optimizer=scg backend.memory_limit=0.25",
    "data.targets=y model.hidden=1 train.optimizer=lm backend.memory_limit=0.25",
    // Two tensors that are large enough to travel on their own.
    "data.targets=y model.hidden=512,512,512 data.test=0.9 train.batch=100 train.optimizer=adam",
};
INSTANTIATE_TEST_SUITE_P(Jobs, Training, testing::ValuesIn(jobs),
                         [](const auto& job) { return std::to_string(job.index); });

}  // namespace
}  // namespace nnrun
