// `prepare` and `run`: versions, lifetimes, order, threads and the floating-point state.
#include <algorithm>
#include <cfenv>
#include <cstring>
#include <future>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

#include "conformance/abi_check.hpp"

namespace nnrun::conformance {
namespace {

/// y = 2x + y, in whole numbers, so that y counts the runs.
struct Counter {
  static constexpr int64_t width = 50;

  explicit Counter(const Device& on)
      : device(on), x(on.allocate(4 * width)), y(on.allocate(4 * width)) {
    const Operand input = program.bound(Type::f32, width).along(Axis::n);
    const Operand sum = program.bound(Type::f32, width).along(Axis::n);
    const Operand twice = program.local(Type::f32, width).along(Axis::n);
    program.set_label("counter");
    program.map(NNRUN_ADD, {1, width}, twice, {input, input});
    program.map(NNRUN_ADD, {1, width}, sum, {twice, sum});
    set_x(1);
    y.write(std::vector<float>(width));
  }

  void set_x(float value) const { x.write(std::vector<float>(width, value)); }
  Executable prepare() { return device.prepare(program, {{0, x}, {1, y}}); }
  void expect_y(float value, const std::string& complaint) const {
    expect(y.read<float>() == std::vector<float>(width, value), complaint);
  }

  Device device;
  Memory x;
  Memory y;
  Program program;
};

/// The counter's program in arrays of the check's own, with larger structs than today's.
struct RawProgram {
  explicit RawProgram(Counter& counter)
      : view{counter.program.view()}, bindings{counter.x.handle(), counter.y.handle(), nullptr} {
    for (const nnrun_buffer& buffer : counter.program.buffers()) buffers.push_back({buffer});
    for (const nnrun_instruction& it : counter.program.instructions()) {
      instructions.push_back({it});
      instructions.back().known.label = label.data();
    }
    view.known.size = sizeof(view);
    view.known.buffers = &buffers.front().known;
    view.known.buffer_stride = sizeof(buffers.front());
    view.known.instructions = &instructions.front().known;
    view.known.instruction_stride = sizeof(instructions.front());
  }

  Grown<nnrun_program> view;
  std::vector<nnrun_memory*> bindings;
  std::vector<Grown<nnrun_buffer>> buffers;
  std::vector<Grown<nnrun_instruction>> instructions;
  std::string label = "counter";
};

void run_raw(const Bench& bench, void (*after_prepare)(RawProgram&), const char* complaint) {
  Counter counter(bench.device);
  RawProgram raw(counter);
  nnrun_executable* executable = nullptr;
  bench.device.call(&nnrun_plugin::prepare, &raw.view.known, raw.bindings.data(), &executable);
  after_prepare(raw);
  bench.device.call(&nnrun_plugin::run, executable, uint64_t{0}, UINT64_MAX);
  bench.device.plugin().table().discard(bench.device.handle(), executable);
  counter.expect_y(2, complaint);
}

void larger_structs(const Bench& bench) {
  run_raw(
      bench, [](RawProgram&) {}, "a program with larger structs and strides gave a wrong result");
}

void kept_pointers(const Bench& bench) {
  const auto erase = [](RawProgram& raw) {
    raw.view = {};
    std::ranges::fill(raw.bindings, nullptr);
    std::ranges::fill(raw.buffers, Grown<nnrun_buffer>{});
    std::ranges::fill(raw.instructions, Grown<nnrun_instruction>{});
  };
  run_raw(bench, erase, "it uses the host's program after `prepare` has returned");
}

void unsupported(const Bench& bench) {
  Counter counter(bench.device);
  const auto refuse = [&](const std::string& what, const auto& edit) {
    RawProgram raw(counter);
    edit(raw.view.known, raw.instructions.back().known);
    auto* executable = untouched<nnrun_executable>();
    expect_refusal("`prepare` of " + what, NNRUN_UNSUPPORTED, [&](nnrun_error* error) {
      return bench.device.plugin().table().prepare(bench.device.handle(), &raw.view.known,
                                                   raw.bindings.data(), &executable, error);
    });
    expect(executable == untouched<nnrun_executable>(), "a failed `prepare` changed its output");
  };
  // 64 and 65 catch a set that is tested by a shift that wraps.
  for (const uint32_t code : {63, 64, 65, 1000}) {
    refuse(fmt::format("opcode {}", code), [=](auto&, auto& it) { it.opcode = code; });
    refuse(fmt::format("function {}", code), [=](auto&, auto& it) { it.function = code; });
  }
  for (const uint32_t version : {0, 63, 65}) {
    refuse(fmt::format("arithmetic version {}", version),
           [=](auto& program, auto&) { program.arithmetic_version = version; });
  }
  refuse("an instruction's unknown flag", [](auto&, auto& it) { it.flags = 1U << 31; });
  refuse("a program's unknown flag", [](auto& program, auto&) { program.flags = 1U << 31; });
  counter.prepare().run();
  counter.expect_y(2, "the device is unusable after it refused a program");
}

void fast_math(const Bench& bench) {
  Counter counter(bench.device);
  counter.program.set_flags(NNRUN_FAST_MATH);
  counter.prepare().run();
  counter.expect_y(2, "with NNRUN_FAST_MATH, sums of small whole numbers are wrong");
}

void order(const Bench& bench) {
  Counter counter(bench.device);
  const std::array executables{counter.prepare(), counter.prepare()};
  for (int step = 1; step <= 20; ++step) {
    counter.set_x(static_cast<float>(step));
    executables[step % 2].run();
  }
  counter.expect_y(20 * 21, "writes and runs didn't take effect in the order of their calls");
}

Device open_again(const Bench& bench) {
  return {bench.device.plugin(), bench.device.info().index, bench.threads};
}

void work_under_way(const Bench& bench) {
  Counter counter(open_again(bench));
  {
    const Executable executable = counter.prepare();
    for (int run = 0; run < 30; ++run) executable.run();
  }
  counter.x = counter.device.allocate(4 * Counter::width);
  counter.set_x(0);
  counter.expect_y(60, "runs were lost when their executable and input were given up");
  counter.prepare().run();  // Nothing waits for this before the device closes.
}

void elsewhere(const std::function<void()>& call) { std::async(std::launch::async, call).get(); }

void other_threads(const Bench& bench) {
  std::optional<Device> device;
  std::optional<Counter> counter;
  std::optional<Executable> executable;
  elsewhere([&] { device = open_again(bench); });
  elsewhere([&] { counter.emplace(*device); });
  elsewhere([&] { executable = counter->prepare(); });
  elsewhere([&] { executable->run(); });
  executable->run();
  elsewhere([&] { counter->expect_y(4, "calls from changing threads gave a wrong result"); });
  elsewhere([&] { executable.reset(); });
  elsewhere([&] { counter.reset(); });
  elsewhere([&] { device.reset(); });
}

void two_devices(const Bench& bench) {
  const auto count = [&](const Device& device, float step) {
    Counter counter(device);
    counter.set_x(step);
    const Executable executable = counter.prepare();
    for (int run = 1; run <= 25; ++run) {
      executable.run();
      counter.expect_y(2 * step * static_cast<float>(run), "two open devices disturb each other");
      bench.device.plugin().devices();
    }
  };
  std::future<void> other = std::async(std::launch::async, [&] { count(open_again(bench), 3); });
  count(bench.device, 5);
  other.get();
  count(bench.device, 7);  // Closing the other one took nothing from this one.
}

/// Rounds upwards and flushes subnormals, as a host linked with fast-math code might.
class OddFloatingPoint {
 public:
  OddFloatingPoint() {
    std::fegetenv(&usual_);
    std::fesetround(FE_UPWARD);
#if defined(__SSE__)
    _mm_setcsr(_mm_getcsr() | 0x8040);
#elif defined(__aarch64__)
    asm volatile("msr fpcr, %0" : : "r"(settings() | (uint64_t{1} << 24)));
#endif
  }
  OddFloatingPoint(const OddFloatingPoint&) = delete;
  ~OddFloatingPoint() { std::fesetenv(&usual_); }

  static uint64_t settings() {
    uint64_t bits = std::fegetround();
#if defined(__SSE__)
    bits = bits << 16 | (_mm_getcsr() & 0xffc0);  // The low bits only record what has happened.
#elif defined(__aarch64__)
    asm volatile("mrs %0, fpcr" : "=r"(bits));
#endif
    return bits;
  }

 private:
  std::fenv_t usual_{};
};

void floating_point_state(const Bench& bench, int64_t count) {
  Draft draft("floating-point state", Type::f32);
  const Extents line{{Axis::n, count}};
  for (const Fill fill : {Fill::plain, Fill::tiny}) {
    const Operand x = draft.input(line, Layout::dense, fill);
    draft.program().map(NNRUN_MULTIPLY, {1, count}, draft.output(line), {x, draft.number(0.7)});
  }
  const Operand subnormal = draft.number(0x1p-140);
  draft.program().map(NNRUN_COPY, {}, draft.output({}), {subnormal});
  const Outcome usually = execute(bench.device, draft.trial);
  Outcome actual;
  {
    const OddFloatingPoint odd;
    const uint64_t settings = OddFloatingPoint::settings();
    actual = execute(open_again(bench), draft.trial);
    expect(OddFloatingPoint::settings() == settings,
           "a call changed the caller's floating-point settings");
  }
  expect(!first_difference(draft.trial, usually, actual),
         "its results follow the caller's floating-point settings: rounding, or flush to zero");
}

}  // namespace

void add_abi_program_cases(Suite& suite) {
  add_abi_check(suite, "larger-structs", larger_structs);
  add_abi_check(suite, "kept-pointers", kept_pointers);
  add_abi_check(suite, "unsupported", unsupported);
  add_abi_check(suite, "fast-math", fast_math);
  add_abi_check(suite, "order", order);
  add_abi_check(suite, "work-under-way", work_under_way);
  add_abi_check(suite, "other-threads", other_threads);
  add_abi_check(suite, "two-devices", two_devices);
  // The larger size wakes a plugin's own threads.
  add_abi_check(
      suite, "floating-point-state",
      suite.reaches(Level::standard)
          ? +[](const Bench& bench) { floating_point_state(bench, 400'000); }
          : +[](const Bench& bench) { floating_point_state(bench, 100); });
}

}  // namespace nnrun::conformance
