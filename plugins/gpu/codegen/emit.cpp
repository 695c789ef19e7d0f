// Puts fragments together as kernels, and kernels as source files.
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <numeric>
#include <utility>

#include "gpu/codegen/expressions.hpp"
#include "gpu/codegen/templates.hpp"
#include "gpu/passes/passes.hpp"
#include "sdk/backend.hpp"

namespace nnrun::gpu {
namespace {

void save_source(const std::string& folder, const std::string& source, Dialect dialect) {
  const std::string file = fmt::format("{}/{:016x}.{}", folder, std::hash<std::string>()(source),
                                       dialect.file_extension);
  if (!(std::ofstream(file) << source << std::flush)) {
    throw sdk::Failure(NNRUN_FAILED, "NNRUN_KERNEL_DIR: can't write " + file);
  }
}

class Emitter {
 public:
  explicit Emitter(Lowering& lowering)
      : target_(lowering.target),
        plan_(*lowering.plan),
        addresses_(lowering.addresses),
        module_(lowering.module) {}

  void emit(const std::vector<Launch>& launches) {
    for (const Launch& launch : launches) {
      const std::optional<LibraryGemm>& gemm = launch.fragments.front().gemm;
      gemm ? add_gemm(*gemm) : write_kernel(launch);
    }
    deal_out_kernels();
    if (const char* folder = std::getenv("NNRUN_KERNEL_DIR")) {
      save_source(folder, std::accumulate(texts_.begin(), texts_.end(), prelude()),
                  target_.dialect);
    }
  }

 private:
  bool needs_wide_indices() const {
    // With room for a last work-group's overhang, and for a sum's blocks padded to a power of two.
    constexpr int64_t limit = INT32_MAX / 4;
    bool wide = std::ranges::any_of(plan_.buffers,
                                    [](const sdk::Buffer& it) { return it.total_count > limit; });
    sdk::for_each_wave(plan_.stages, [&](const sdk::Stage& wave) {
      for (const sdk::Group& group : wave.groups) {
        wide |= sdk::volume(group.extents) > limit;
        sdk::for_each_leaf(group.nodes, [&](const Node& node) { wide |= node.k > limit; });
      }
    });
    return wide;
  }

  std::string prelude() const {
    std::string text(embedded_file(target_.dialect.table));
    if (!target_.has_f64) text += "#define NNRUN_MATH_NO_F64\n";
    if (!target_.divides_exactly) text += embedded_file("exact_divide.cl");
    text += with_includes("common.cl");
    return text + (needs_wide_indices()
                       ? "typedef int64 index_t;\ntypedef nnrun_uint64 unsigned_index_t;\n"
                       : "typedef int index_t;\ntypedef nnrun_uint32 unsigned_index_t;\n");
  }

  void add_gemm(LibraryGemm gemm) {
    for (Operand* first : {&gemm.left.first, &gemm.right.first, &gemm.result.first}) {
      const Address& address = addresses_[first->buffer];
      first->buffer = address.memory;
      first->offset += static_cast<int64_t>(address.offset / sizeof(float));
    }
    module_.kernels.push_back({.gemm = gemm});
    texts_.emplace_back();
  }

  void write_kernel(const Launch& launch) {
    // No name starts with another, since Oclgrind would add up the shared memory of the two.
    Kernel kernel{.name = fmt::format("kernel_{}_", module_.kernels.size()),
                  .work_groups = 0,
                  .threads = launch.fragments.front().threads,
                  .is_cooperative = launch.fragments.front().is_cooperative,
                  .loops = launch.loops};
    std::string parameters;
    std::string pointers;
    for (const int buffer : launch.buffers) {
      const Address& address = addresses_[buffer];
      if (std::ranges::count(kernel.memories, address.memory) == 0) {
        kernel.memories.push_back(address.memory);
        parameters += fmt::format(", GLOBAL char* memory{}", address.memory);
      }
      pointers += fmt::format("GLOBAL {0}* const b{1} = (GLOBAL {0}*)(memory{2} + {3});\n",
                              type_name(plan_.buffers[buffer].type), buffer, address.memory,
                              address.offset);
    }
    for (const int depth : launch.loops) parameters += fmt::format(", int i{}", depth);

    std::string branches;
    int64_t shared_bytes = 4;
    int resident = 0;
    for (const Fragment& fragment : launch.fragments) {
      if (&fragment != &launch.fragments.front()) branches += "else ";
      if (&fragment != &launch.fragments.back()) {
        branches += fmt::format("if (work_group < {}) ", kernel.work_groups + fragment.work_groups);
      }
      branches +=
          fmt::format("{{\n// {}\nconst index_t group = (work_group - {}) & INT_LIMIT;\n{}}}\n",
                      fragment.description, kernel.work_groups, fragment.code);
      kernel.work_groups += fragment.work_groups;
      shared_bytes = std::max(shared_bytes, fragment.shared_bytes);
      if (fragment.resident > 0 && (resident == 0 || fragment.resident < resident))
        resident = fragment.resident;
    }
    kernel.shared_bytes = shared_bytes;
    kernel.starts_early =
        target_.overlaps_launches && cost::suits_early_start(launch.fragments.front().duration);
    if (kernel.work_groups > INT32_MAX ||
        std::ssize(kernel.memories) + std::ssize(kernel.loops) > target_.most_arguments) {
      throw sdk::Failure(NNRUN_UNSUPPORTED, launch.fragments.front().description +
                                                ": too many work-groups or buffers for one kernel");
    }
    texts_.push_back(fill("kernel.cl", {{"NAME", kernel.name},
                                        {"THREADS", kernel.threads},
                                        {"RESIDENT", std::max(resident, 1)},
                                        {"PARAMETERS", parameters.erase(0, 2)},
                                        {"POOL_WORDS", shared_bytes / 4},
                                        {"WORK_GROUPS", kernel.work_groups},
                                        {"POINTERS", pointers},
                                        {"OVERLAPS", target_.overlaps_launches},
                                        {"FRAGMENTS", branches}}));
    module_.kernels.push_back(std::move(kernel));
  }

  /// Longest first, each to the source that is shortest so far. A source costs about as much
  /// as some bytes of kernels, and the compiler spends that on one source after another.
  void deal_out_kernels() {
    constexpr size_t worth_a_source = 4000;
    size_t bytes = 0;
    for (const std::string& text : texts_) bytes += text.size();
    const auto has_room = [&](size_t sources) {
      return std::cmp_less(sources, target_.most_sources) &&
             sources * sources * worth_a_source < bytes;
    };
    std::vector<size_t> order(texts_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](size_t it) { return texts_[it].size(); });
    const std::string start = prelude();
    std::vector<std::string>& sources = module_.sources;
    for (const size_t kernel : order) {
      if (texts_[kernel].empty()) break;
      auto shortest = std::ranges::min_element(sources, {}, &std::string::size);
      if (sources.empty() ||
          (has_room(sources.size()) && shortest->size() > start.size() + worth_a_source)) {
        shortest = sources.insert(sources.end(), start);
      }
      *shortest += texts_[kernel];
      module_.kernels[kernel].source = static_cast<size_t>(shortest - sources.begin());
    }
  }

  const Target& target_;
  const sdk::Plan& plan_;
  const std::vector<Address>& addresses_;
  Module& module_;
  std::vector<std::string> texts_;  ///< Of each of its kernels
};

}  // namespace

std::string tensor_probe_source() {
  return std::string(embedded_file(cuda_dialect.table)) + with_includes("common.cl") +
         std::string(embedded_file("tensor_probe.cu"));
}

void emit_kernels(Lowering& lowering) { Emitter(lowering).emit(lowering.launches); }

std::string list_kernels(const Lowering& lowering) {
  std::string text;
  for (const Kernel& kernel : lowering.module.kernels) {
    if (kernel.gemm) continue;
    text += fmt::format("{}: source {}, {} bytes of shared memory\n", kernel.name, kernel.source,
                        kernel.shared_bytes);
  }
  return text;
}

}  // namespace nnrun::gpu
