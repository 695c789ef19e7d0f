#pragma once

#include <cstdint>
#include <vector>

#include "runtime/device.hpp"

// A 4096 x 4096 matrix of f32 times a vector. Eight matrices take turns, so none is in a cache.
namespace nnrun::bench {

inline constexpr int64_t matvec_size = 4096;

struct MatvecTime {
  double seconds = 0;  ///< For one matrix
  std::vector<float> products;
};

MatvecTime time_matvec(const Device& device);

/// Two nested loops on one thread, with one chain for each row.
MatvecTime time_plain_matvec();

}  // namespace nnrun::bench
