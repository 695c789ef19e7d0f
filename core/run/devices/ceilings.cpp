#include "run/devices/ceilings.hpp"

#include <algorithm>
#include <cmath>

#include "run/devices/noise.hpp"
#include "run/devices/step_timer.hpp"

namespace nnrun::bench {
namespace {

constexpr double usual_budget = 0.2;

double seconds_of(const Device& device, Program& program, const Bindings& bindings,
                  double budget = usual_budget) {
  constexpr int64_t most_in_a_row = 64;
  const Executable executable = device.prepare(program, bindings);
  executable.run();
  return seconds_for_each(device, most_in_a_row, budget, [&](int64_t count) {
    for (int64_t run = 0; run < count; ++run) executable.run();
  });
}

double flops_at(const Device& device, Type type, int64_t size, double budget = usual_budget) {
  Program program;
  Bindings bindings;
  const auto matrix = [&] {
    const Operand first = program.bound(type, size * size);
    bindings.emplace(first.buffer, noisy_memory(device, type, size * size, first.buffer));
    return first;
  };
  const Operand out = matrix(), a = matrix(), b = matrix();
  program.matmul({size, size}, {size, size}, out.along(Axis::m, size).along(Axis::n),
                 a.along(Axis::m, size).along(Axis::k), b.along(Axis::k, size).along(Axis::n));
  return 2 * static_cast<double>(size * size * size) /
         seconds_of(device, program, bindings, budget);
}

}  // namespace

double most_flops(const Device& device, Type type) {
  constexpr int64_t first_size = 384, largest_size = 6144;
  constexpr double longest_seconds = 0.1;
  const double first = flops_at(device, type, first_size);
  int64_t size = first_size;
  const auto is_quick = [&](double side) {
    return 2 * side * side * side < first * longest_seconds;
  };
  // A GPU is nowhere near its pace at the first size.
  const bool is_gpu = device.info().kind == NNRUN_DEVICE_GPU;
  while (size < largest_size && is_quick(static_cast<double>(is_gpu ? size : 2 * size))) size *= 2;
  return size == first_size ? first : std::max(first, flops_at(device, type, size));
}

double rough_flops(const Device& device, Type type, double budget) {
  return flops_at(device, type, 512, budget);
}

double most_bytes(const Device& device) {
  constexpr int64_t count = 1 << 27, terms = 16;  // 512 MiB, which no cache holds
  const Memory source = noisy_memory(device, Type::f32, count, 0);
  const auto pace = [&](int64_t read, int64_t written) {
    Program program;
    const Operand in = program.bound(Type::f32, count).along(Axis::n);
    const Operand out = program.bound(Type::f32, written).along(Axis::n);
    if (read == written) {
      program.map(NNRUN_COPY, {1, written}, out, {in});
    } else {
      program.reduce(NNRUN_ADD, {1, written}, {terms, terms}, out, in.along(Axis::k, written));
    }
    const Bindings bindings{{in.buffer, source},
                            {out.buffer, device.allocate(written * sizeof(float))}};
    return static_cast<double>((read + written) * sizeof(float)) /
           seconds_of(device, program, bindings);
  };
  return std::max(pace(count / 2, count / 2), pace(count, count / terms));
}

}  // namespace nnrun::bench
