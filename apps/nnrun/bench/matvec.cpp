#include "bench/matvec.hpp"

#include <algorithm>
#include <cmath>

#include "run/devices/noise.hpp"
#include "run/devices/step_timer.hpp"

namespace nnrun::bench {
namespace {

constexpr int64_t size = matvec_size, matrices = 8, block = 256;
constexpr double budget = 0.3;

}  // namespace

MatvecTime time_matvec(const Device& device) {
  constexpr int64_t rounds = 16;
  Program program;
  const Operand all = program.bound(Type::f32, matrices * size * size);
  const Operand vector = program.bound(Type::f32, size);
  const Operand out = program.bound(Type::f32, matrices * size);
  program.loop(matrices, 0, [&](Axis matrix) {
    program.matmul({size, 1}, {size, block}, out.along(matrix, size).along(Axis::m),
                   all.along(matrix, size * size).along(Axis::m, size).along(Axis::k),
                   vector.along(Axis::k));
  });
  const Memory products = device.allocate(matrices * size * sizeof(float));
  const Executable executable = device.prepare(
      program, {{all.buffer, noisy_memory(device, Type::f32, matrices * size * size, 0)},
                {vector.buffer, noisy_memory(device, Type::f32, size, 1)},
                {out.buffer, products}});
  executable.run();
  const double seconds = usual_seconds_for_each(device, rounds, budget, [&](int64_t count) {
    for (int64_t round = 0; round < count; ++round) executable.run();
  });
  return {seconds / matrices, products.read<float>()};
}

MatvecTime time_plain_matvec() {
  const std::vector<std::vector<float>> all(matrices, noise(size * size, 0));
  const std::vector<float> vector = noise(size, 1);
  MatvecTime timed{INFINITY, std::vector<float>(matrices * size)};
  for (int64_t matrix = 0; matrix < matrices; ++matrix) {
    const Stopwatch clock;
    for (int64_t row = 0; row < size; ++row) {
      float sum = 0;
      for (int64_t column = 0; column < size; ++column) {
        sum += all[matrix][row * size + column] * vector[column];
      }
      timed.products[matrix * size + row] = sum;
    }
    timed.seconds = std::min(timed.seconds, clock.seconds());
  }
  return timed;
}

}  // namespace nnrun::bench
