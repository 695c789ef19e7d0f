// The plugin's table, devices and memory.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "conformance/abi_check.hpp"
#include "ir/catalog.hpp"

namespace nnrun::conformance {
namespace {

Result identify(const Bench& bench) {
  const Plugin& plugin = bench.device.plugin();
  const DeviceInfo& info = bench.device.info();
  return {
      Verdict::passed, "",
      fmt::format("plugin  {} {}, {}\ndevice  {}: {}\ndriver  {}\n", plugin.name(),
                  plugin.version(), plugin.file().string(), info.index, info.name, info.driver)};
}

void names(const Bench& bench) {
  const Plugin& plugin = bench.device.plugin();
  const std::string name = plugin.name();
  expect(
      !name.empty() && name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == name.npos,
      fmt::format("its name \"{}\" is not lower-case letters, digits and '_'", name));
  expect(plugin.file().filename() == "nnrun-" + name + ".so",
         fmt::format("it calls itself \"{0}\", so its file must be nnrun-{0}.so", name));
  expect(Plugin::load(plugin.file()).name() == name,
         "a second call of its entry gives another name");
  for (const char* unknown : {"", "nnconform.unknown"}) {
    expect(plugin.table().extension(unknown) == nullptr,
           "it offers an extension that it can't know");
  }
}

void features(const Bench& bench) {
  const nnrun_plugin& table = bench.device.plugin().table();
  std::string missing;
  const auto need = [&](uint64_t set, uint32_t member, std::string_view name) {
    if ((set & NNRUN_BIT(member)) == 0)
      missing += fmt::format("{}{}", missing.empty() ? "" : ", ", name);
  };
  need(table.arithmetic_versions, NNRUN_ARITHMETIC_VERSION,
       fmt::format("arithmetic version {}", NNRUN_ARITHMETIC_VERSION));
  for (uint32_t code = 0; code < NNRUN_OPCODE_COUNT; ++code)
    need(table.opcodes, code, opcode_name(code));
  for (uint32_t code = 0; code < NNRUN_FUNCTION_COUNT; ++code) {
    need(table.functions, code, function_info(code).name);
  }
  for (const uint32_t type : {NNRUN_F32, NNRUN_I32}) {
    const std::string& inexact = bench.device.info().inexact[type];
    need(bench.device.info().types, type, type_name(type));
    need(inexact.empty() ? UINT64_MAX : 0, type,
         fmt::format("exact {} ({})", type_name(type), inexact));
  }
  expect(missing.empty(), "a required feature is missing: " + missing);
}

void describing(const Bench& bench) {
  const Plugin& plugin = bench.device.plugin();
  Grown<nnrun_device_info> info{{.size = sizeof(info)}};
  nnrun_error error{};
  plugin.check(plugin.table().describe(bench.device.info().index, &info.known, &error), error);
  expect(info.later == decltype(info.later){}, "`describe` wrote to fields that it can't know");
  expect(info.known.kind <= NNRUN_DEVICE_OTHER, "the device's kind is unknown");
  expect(info.known.name[0] != '\0' && info.known.name == bench.device.info().name,
         "the device's name is empty, or changes");
  const auto count = static_cast<uint32_t>(plugin.devices().size());
  for (const uint32_t index : {count, UINT32_MAX}) {
    expect_refusal("`describe` of a device that isn't there", NNRUN_INVALID, [&](nnrun_error* out) {
      return plugin.table().describe(index, &info.known, out);
    });
  }
}

void opening(const Bench& bench) {
  const Plugin& plugin = bench.device.plugin();
  const Grown<nnrun_device_options> options{{.size = sizeof(options), .threads = 1}};
  auto* device = untouched<nnrun_device>();
  const auto count = static_cast<uint32_t>(plugin.devices().size());
  expect_refusal("`open` of a device that isn't there", NNRUN_INVALID, [&](nnrun_error* error) {
    return plugin.table().open(count, &options.known, &device, error);
  });
  expect(device == untouched<nnrun_device>(), "a failed `open` changed its output");
  nnrun_error error{};
  plugin.check(plugin.table().open(bench.device.info().index, &options.known, &device, &error),
               error);
  plugin.check(plugin.table().finish(device, &error), error);
  plugin.table().close(device);
}

void transfers(const Bench& bench) {
  constexpr size_t size = 70'001;
  const Memory memory = bench.device.allocate(size);
  std::vector<uint8_t> mirror(size);
  uint8_t first = 0;
  for (const auto& [offset, count] :
       {std::pair<size_t, size_t>{0, size}, {1, 3}, {4097, 65'000}, {size - 1, 1}, {5, 0}}) {
    std::vector<uint8_t> piece(count);
    std::iota(piece.begin(), piece.end(), first += 37);
    std::ranges::copy(piece, &mirror[offset]);
    memory.write_bytes(std::as_bytes(std::span(piece)), offset);
    std::ranges::fill(piece, 0);
  }
  expect(memory.read<uint8_t>() == mirror,
         "`read` doesn't give what was written; does `write` use its source after it returns?");
  std::array<uint8_t, 9> window{};
  memory.read_bytes(std::as_writable_bytes(std::span(window).subspan(1, 7)), 4095);
  expect(std::memcmp(&window[1], &mirror[4095], 7) == 0 && window[0] == 0 && window[8] == 0,
         "`read` of a part gives other bytes, or more");
}

void bad_ranges(const Bench& bench) {
  const nnrun_plugin& table = bench.device.plugin().table();
  nnrun_device* device = bench.device.handle();
  const Memory memory = bench.device.allocate(16);
  const std::vector<uint8_t> contents(16, 1);
  memory.write(contents);
  std::vector<uint8_t> host(32, 2);
  for (const auto& range : {std::pair<uint64_t, uint64_t>{0, 17},
                            {16, 1},
                            {9, 8},
                            {UINT64_MAX, 2},
                            {8, UINT64_MAX - 3}}) {
    const auto where = fmt::format(" of {} bytes at {} in 16", range.second, range.first);
    expect_refusal("`read`" + where, NNRUN_INVALID, [&](nnrun_error* error) {
      return table.read(device, memory.handle(), range.first, host.data(), range.second, error);
    });
    expect_refusal("`write`" + where, NNRUN_INVALID, [&](nnrun_error* error) {
      return table.write(device, memory.handle(), range.first, host.data(), range.second, error);
    });
  }
  expect(memory.read<uint8_t>() == contents && std::ranges::count(host, 2) == 32,
         "a refused `read` or `write` moved bytes");
}

void zero_bytes(const Bench& bench) {
  std::byte unused{};
  for (const uint64_t size : {0, 8}) {
    const Memory memory = bench.device.allocate(size);
    memory.write_bytes({&unused, 0}, size);
    memory.read_bytes({&unused, 0}, size);
  }
  Program program;
  bench.device.prepare(program, {}).run();
  const Operand none = program.bound(Type::i32, 0).along(Axis::n);
  program.map(NNRUN_COPY, {1, 0}, none, {none});
  bench.device.prepare(program, {{none.buffer, bench.device.allocate(0)}}).run();
  bench.device.finish();
}

void failed_allocation(const Bench& bench) {
  for (const uint64_t bytes : {uint64_t{1} << 52, uint64_t{1} << 63, UINT64_MAX}) {
    auto* memory = untouched<nnrun_memory>();
    expect_refusal(fmt::format("`allocate` of {} bytes", bytes), NNRUN_OUT_OF_MEMORY,
                   [&](nnrun_error* error) {
                     return bench.device.plugin().table().allocate(bench.device.handle(), bytes,
                                                                   &memory, error);
                   });
    expect(memory == untouched<nnrun_memory>(), "a failed `allocate` changed its output");
  }
  transfers(bench);  // The device stays usable.
}

Result monitoring(const Bench& bench) {
  const Plugin& plugin = bench.device.plugin();
  const nnrun_monitor* monitor = plugin.monitor();
  if (monitor == nullptr) return {Verdict::skipped, "the optional extension monitor is absent"};
  return outcome_of([&] {
    expect(bench.device.info().unusable.empty(), "`check_device` refuses a device that opens");
    const auto count = static_cast<uint32_t>(plugin.devices().size());
    expect_refusal("`check_device` of a device that isn't there", NNRUN_INVALID,
                   [&](nnrun_error* error) { return monitor->check_device(count, error); });
    bench.device.poll();
    const auto [bytes, largest] = bench.device.free_memory();
    expect(bytes > 0 && largest > 0, "`free_memory` leaves no room at all");
    if (largest == UINT64_MAX) return;
    nnrun_memory* memory = nullptr;
    const uint64_t too_many = largest + 1;
    expect_refusal(
        "`allocate` beyond `largest_allocation`", NNRUN_OUT_OF_MEMORY, [&](nnrun_error* error) {
          return plugin.table().allocate(bench.device.handle(), too_many, &memory, error);
        });
  });
}

}  // namespace

void expect_refusal(const std::string& what, nnrun_status wanted,
                    const std::function<nnrun_status(nnrun_error*)>& call) {
  static constexpr std::array statuses{"NNRUN_OK", "NNRUN_INVALID", "NNRUN_UNSUPPORTED",
                                       "NNRUN_OUT_OF_MEMORY", "NNRUN_FAILED"};
  nnrun_error error;
  std::ranges::fill(error.message, '?');
  const nnrun_status status = call(&error);
  const bool known = status >= 0 && status < std::ssize(statuses);
  expect(status == wanted,
         fmt::format("{} gave {}, not {}", what, known ? statuses[status] : "an unknown status",
                     statuses[wanted]));
  const size_t length = strnlen(error.message, sizeof(error.message));
  expect(length > 0 && length < sizeof(error.message), what + " failed without a message");
}

Result outcome_of(const std::function<void()>& check) {
  try {
    check();
    return {Verdict::passed};
  } catch (const Violation& violation) {
    return {Verdict::failed, violation.what()};
  }
}

Result check_features(const Bench& bench) {
  Result result = outcome_of([&] { features(bench); });
  result.is_of_device = result.verdict == Verdict::failed;
  return result;
}

void add_abi_check(Suite& suite, const std::string& name, void (*check)(const Bench&)) {
  suite.add_check("abi/" + name, Type::f32,
                  [check](const Bench& bench) { return outcome_of([&] { check(bench); }); });
}

void add_abi_cases(Suite& suite) {
  suite.add_check("abi/load", Type::f32, identify);
  add_abi_check(suite, "names", names);
  suite.add_check("abi/features", Type::f32, check_features);
  add_abi_check(suite, "describe", describing);
  add_abi_check(suite, "open", opening);
  add_abi_check(suite, "transfers", transfers);
  add_abi_check(suite, "bad-ranges", bad_ranges);
  add_abi_check(suite, "zero-bytes", zero_bytes);
  add_abi_check(suite, "failed-allocation", failed_allocation);
  suite.add_check("abi/monitor", Type::f32, monitoring);
}

}  // namespace nnrun::conformance
