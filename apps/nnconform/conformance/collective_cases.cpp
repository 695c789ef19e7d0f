// Several devices at once: the extension "transfers", and sums that devices share with or without
// it. The device under test is opened once for each.
#include <numeric>

#include "conformance/abi_check.hpp"
#include "ir/parallel/shards.hpp"
#include "runtime/parallel/link.hpp"
#include "runtime/transfers.hpp"
#include "runtime/workspace.hpp"

namespace nnrun::conformance {
namespace {

using Words = std::vector<int32_t>;

constexpr int64_t word_count = 1 << 18;
constexpr uint64_t word_bytes = word_count * sizeof(int32_t);

Device with_one_thread(const Bench& bench) {
  return {bench.device.plugin(), bench.device.info().index, 1};
}

Words counting_from(int32_t first) {
  Words words(word_count);
  std::iota(words.begin(), words.end(), first);
  return words;
}

/// Words on a device, and work on them that is slow enough for a move to overtake.
struct SlowCounter {
  static constexpr int32_t increase = 50;

  explicit SlowCounter(const Device& device) : words(device.allocate(word_bytes)) {
    Program program;
    const Operand all = program.bound(Type::i32, word_count).along(Axis::n);
    program.loop(increase, 0, [&](Axis) {
      program.map(NNRUN_ADD, {1, word_count}, all, {all, constant(Type::i32, 1)});
    });
    add = device.prepare(program, {{all.buffer, words}});
    words.write(counting_from(0));
  }

  nnrun_place at(uint64_t offset) const {
    return {words.device().handle(), words.handle(), offset};
  }

  Memory words;
  std::optional<Executable> add;
};

void order_of_moves(const Bench& bench) {
  const SlowCounter from(bench.device), to(with_one_thread(bench));
  for (const SlowCounter* slower : {&from, &to}) {
    from.words.write(counting_from(7));
    for (int run = 0; run < 4; ++run) slower->add->run();
    const nnrun_move whole{from.at(0), to.at(0), word_bytes};
    begin_moves(bench.device.plugin(), {&whole, 1});
    for (const SlowCounter* counter : {&to, &from}) {
      join_moves(counter->words.device());
      counter->add->run();
    }
    const Words expected = counting_from(7 + SlowCounter::increase * (slower == &from ? 5 : 1));
    expect(to.words.read<int32_t>() == expected && from.words.read<int32_t>() == expected,
           fmt::format("with work under way on its {}, a move doesn't keep its place between the "
                       "runs before it and those after `join`",
                       slower == &from ? "sender" : "receiver"));
  }
}

void ranges_of_moves(const Bench& bench) {
  const Plugin& plugin = bench.device.plugin();
  const SlowCounter a(bench.device), b(with_one_thread(bench));
  b.words.write(counting_from(-word_count));
  std::vector in_a = a.words.read<char>(), in_b = b.words.read<char>();
  std::copy_n(&in_a[3], 1001, &in_b[5000]);
  std::copy_n(&in_b[1], 7, &in_a[word_bytes - 7]);
  const std::array moves{nnrun_move{a.at(3), b.at(5000), 1001},
                         nnrun_move{b.at(1), a.at(word_bytes - 7), 7},
                         nnrun_move{a.at(word_bytes), b.at(0), 0}};
  begin_moves(plugin, moves);
  begin_moves(plugin, {});
  const std::array wrong{nnrun_move{a.at(0), b.at(9000), 8},
                         nnrun_move{a.at(0), b.at(word_bytes - 1), 2}};
  expect_refusal("a move beyond the end of its memory", NNRUN_INVALID, [&](nnrun_error* error) {
    return transfers_of(plugin)->move(wrong.data(), wrong.size(), error);
  });
  join_moves(a.words.device());
  join_moves(b.words.device());
  expect(a.words.read<char>() == in_a && b.words.read<char>() == in_b,
         "moves in both directions, at odd offsets, don't change just the bytes that they name");
}

void uploads(const Bench& bench) {
  const SlowCounter busy(bench.device), target(bench.device);
  bench.device.finish();
  busy.add->run();
  Words source = counting_from(11);
  upload(target.words, std::as_bytes(std::span(source)));
  source.assign(word_count, 0);
  target.add->run();
  expect(target.words.read<int32_t>() == counting_from(11 + SlowCounter::increase),
         "a run doesn't see the bytes that the upload before it was given");
}

/// Of terms whose sizes differ so much that any other order shows.
std::vector<double> shared_sum(Workspace& workspace, Type type) {
  constexpr int64_t blocks = 11, block = 3, width = 1003;
  Rng rng("shared sum");
  std::vector<double> terms(blocks * block * width);
  for (double& term : terms) {
    term = static_cast<double>(rng.between(-999'999, 999'999)) /
           static_cast<double>(rng.between(1, 9) << rng.between(0, 20));
  }
  workspace.allocate("terms", type, std::ssize(terms)).write(terms);
  NamedProgram program(false, workspace.share());
  const Operand all = program.common("terms", type, std::ssize(terms)).along(Axis::n);
  const std::vector<TensorView> totals = sum_over_shards(program, blocks, [&](Subtree own) {
    const TensorView sum{program.local(type, width), {1, width}};
    program.reduce(NNRUN_ADD, sum.shape, {own.count * block, block}, sum.elements(),
                   all.at(own.first * block * width).along(Axis::k, width));
    return std::vector{sum};
  });
  program.map(NNRUN_COPY, {1, width}, program.named("totals", type, width).along(Axis::n),
              {totals.front().elements()});
  workspace.prepare(program).run();
  return workspace["totals"].read();
}

void sums(const Bench& bench, Type type, int64_t count) {
  Workspace alone(bench.reference);
  const std::vector<double> expected = shared_sum(alone, type);
  std::vector<Device> devices{bench.device};
  while (std::ssize(devices) < count) devices.push_back(with_one_thread(bench));
  run_ranks(count, [&](const Rank& rank) {
    const Device& device = devices[rank.local_rank()];
    Workspace workspace(device, 1, std::make_shared<DeviceLink>(rank, device));
    expect(shared_sum(workspace, type) == expected,
           fmt::format("device {} of {} ends with another sum than one device alone",
                       rank.local_rank(), count));
  });
}

}  // namespace

void add_collective_cases(Suite& suite) {
  const auto add_for_extension = [&](const std::string& name, void (*check)(const Bench&)) {
    suite.add_check("collectives/" + name, Type::f32, [check](const Bench& bench) -> Result {
      if (transfers_of(bench.device.plugin()) == nullptr) {
        return {Verdict::skipped, "it has no transfers of its own, so the host moves its bytes"};
      }
      return outcome_of([&] { check(bench); });
    });
  };
  add_for_extension("uploads", uploads);
  add_for_extension("ranges", ranges_of_moves);
  add_for_extension("order", order_of_moves);
  const auto add_sum = [&](Level level, Type type, int64_t count) {
    if (!suite.reaches(level)) return;
    suite.add_check(
        fmt::format("collectives/{}/sum-on-{}", name_of(type), count), type,
        [=](const Bench& bench) { return outcome_of([&] { sums(bench, type, count); }); });
  };
  add_sum(Level::standard, Type::f32, 3);
  add_sum(Level::thorough, Type::f32, 2);
  add_sum(Level::thorough, Type::f64, 4);
  add_sum(Level::thorough, Type::f32, 12);
}

}  // namespace nnrun::conformance
