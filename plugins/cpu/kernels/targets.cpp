#include <unistd.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "sdk/backend.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/targets.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/simd-inl.h"

namespace nnrun::cpu::HWY_NAMESPACE {

constexpr Target target{
    .name = HWY_TARGET == HWY_AVX3   ? "avx512"
            : HWY_TARGET == HWY_AVX2 ? "avx2"
            : HWY_TARGET == HWY_NEON ? "neon"
                                     : "portable",
    .registers = HWY_TARGET == HWY_AVX3   ? 32
                 : HWY_TARGET == HWY_AVX2 ? 16
                                          : 0,
    .lanes_of_32_bits = lanes_of<float>,
    .lanes_of_64_bits = lanes_of<double>,
    .panel_vectors = panel_vectors,
    .small_columns = small_columns,
    .map = find_map,
    .copy = find_copy,
    .gather = find_gather,
    .iota = iota,
    .sum = find_sum,
    .large_product = HWY_TARGET == HWY_AVX3 ? find_large_product : nullptr,
    .sparse = HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3 ? find_sparse : nullptr,
    .eliminate = find_elimination};

}  // namespace nnrun::cpu::HWY_NAMESPACE

#if HWY_ONCE
namespace nnrun::cpu {
namespace {

#if HWY_TARGETS & HWY_AVX3
/// Passing over zeros loads a vector for each multiplication. With these vectors, that is known to
/// pay only on Zen 5, whose larger L1 cache tells it from Zen 4.
Target avx512_target() {
  Target target = N_AVX3::target;
#ifdef _SC_LEVEL1_DCACHE_SIZE
  if (__builtin_cpu_is("amd") && sysconf(_SC_LEVEL1_DCACHE_SIZE) >= 48 << 10) return target;
#endif
  target.sparse = nullptr;
  return target;
}
#endif

/// Best first.
std::vector<const Target*> usable_targets() {
  [[maybe_unused]] const int64_t supported = hwy::SupportedTargets();
  std::vector<const Target*> targets;
#if HWY_TARGETS & HWY_AVX3
  static const Target avx512 = avx512_target();
  if ((supported & HWY_AVX3) != 0) targets.push_back(&avx512);
#endif
#if HWY_TARGETS & HWY_AVX2
  if ((supported & HWY_AVX2) != 0) targets.push_back(&N_AVX2::target);
#endif
#if HWY_TARGETS & HWY_NEON
  if ((supported & HWY_NEON) != 0) targets.push_back(&N_NEON::target);
#endif
#if HWY_TARGETS & HWY_SCALAR
  targets.push_back(&N_SCALAR::target);
#endif
  return targets;
}

}  // namespace

const Target& choose_target() {
  const char* const setting = std::getenv("NNRUN_CPU_TARGET");
  const std::string wanted = setting == nullptr ? "" : setting;
  std::string names;
  for (const Target* target : usable_targets()) {
    if (wanted.empty() || target->name == wanted) return *target;
    names += (names.empty() ? "" : ", ") + std::string(target->name);
  }
  throw sdk::Failure(NNRUN_UNSUPPORTED, "NNRUN_CPU_TARGET is '" + wanted +
                                            "', but this machine can only run: " + names);
}

}  // namespace nnrun::cpu
#endif
