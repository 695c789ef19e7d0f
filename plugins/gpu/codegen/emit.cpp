// Puts fragments together as kernels, and kernels as source files.
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <numeric>
#include <ranges>
#include <utility>

#include "gpu/codegen/expressions.hpp"
#include "gpu/ir/print.hpp"
#include "gpu/passes/passes.hpp"
#include "sdk/backend.hpp"

namespace nnrun::gpu {
namespace {

void save_source(const std::string& folder, const std::string& source, const Dialect& dialect) {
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
                  *target_.dialect);
    }
  }

 private:
  bool needs_wide_indices() const {
    const int64_t limit = target_.narrow_index_limit;
    bool wide = std::ranges::any_of(plan_.buffers,
                                    [&](const sdk::Buffer& it) { return it.total_count > limit; });
    sdk::for_each_wave(plan_.stages, [&](const sdk::Stage& wave) {
      for (const sdk::Group& group : wave.groups) {
        wide |= sdk::volume(group.extents) > limit;
        sdk::for_each_leaf(group.nodes, [&](const Node& node) { wide |= node.k > limit; });
      }
    });
    return wide;
  }

  std::string prelude() const {
    std::string text = embedded_file(target_.dialect->prelude);
    if (!target_.has_f64) text += "#define NNRUN_MATH_NO_F64\n";
    if (!target_.divides_exactly) text += embedded_file("exact_divide.cl");
    text += embedded_file("common.cl");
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

  /// Binds the buffers and the axes of the loops, from parameters.
  void write_parameters(const Launch& launch, Kernel& kernel, KernelCode& code) const {
    for (const int buffer : launch.buffers) {
      const Address& address = addresses_[buffer];
      const auto place =
          std::ranges::find(kernel.memories, address.memory) - kernel.memories.begin();
      if (place == std::ssize(kernel.memories)) {
        kernel.memories.push_back(address.memory);
        code.parameters.push_back(Expr::variable("memory", {Scalar::byte, true}));
      }
      const Expr pointer = pointer_to(buffer, plan_.buffers[buffer].type);
      code.body.bind(pointer,
                     as_pointer(code.parameters[place] + address.offset, pointer.scalar()));
    }
    for (const int depth : launch.loops) {
      code.parameters.push_back(Expr::variable("turn", {Scalar::i32}));
      code.body.bind(var::axis(NNRUN_AXIS_LOOP + depth), code.parameters.back());
    }
  }

  /// Each takes its own run of the `end` work-groups.
  static Code in_branches(const std::vector<Fragment>& fragments, const Expr& work_group,
                          int64_t end) {
    Code later;
    for (const Fragment& fragment : fragments | std::views::reverse) {
      Code code;
      const auto own = [&] {
        code.comment(fragment.description);
        code.bind(var::group, (work_group - (end - fragment.work_groups)) & INT32_MAX);
        code += fragment.code;
      };
      code.when(&fragment == &fragments.back() || work_group < end, own,
                [&] { code += std::move(later); });
      later = std::move(code);
      end -= fragment.work_groups;
    }
    return later;
  }

  void write_kernel(const Launch& launch) {
    // No name starts with another, since Oclgrind would add up the shared memory of the two.
    Kernel kernel{.name = fmt::format("kernel_{}_", module_.kernels.size()),
                  .work_groups = 0,
                  .threads = launch.fragments.front().threads,
                  .is_cooperative = launch.fragments.front().is_cooperative,
                  .loops = launch.loops};
    kernel.shared_bytes = 4;
    int resident = 0;
    for (const Fragment& fragment : launch.fragments) {
      kernel.work_groups += fragment.work_groups;
      kernel.shared_bytes = std::max(kernel.shared_bytes, fragment.shared_bytes);
      if (fragment.resident > 0 && (resident == 0 || fragment.resident < resident))
        resident = fragment.resident;
    }
    KernelCode code{kernel.name, kernel.threads, std::max(resident, 1), kernel.shared_bytes};
    // The compiler makes cheaper divisions of numbers that it knows not to be negative.
    code.body.bind(var::thread, call(Op::thread_id, {}) % kernel.threads);
    const Expr work_group = code.body.let("work_group", call(Op::group_id, {}));
    write_parameters(launch, kernel, code);
    if (target_.overlaps_launches) code.body.run(Op::await_earlier_kernel);
    code.body += in_branches(launch.fragments, work_group, kernel.work_groups);
    kernel.starts_early =
        target_.overlaps_launches && cost::suits_early_start(launch.fragments.front().duration);
    if (kernel.work_groups > INT32_MAX ||
        std::ssize(kernel.memories) + std::ssize(kernel.loops) > target_.most_arguments) {
      throw sdk::Failure(NNRUN_UNSUPPORTED, launch.fragments.front().description +
                                                ": too many work-groups or buffers for one kernel");
    }
    texts_.push_back(print(code, *target_.dialect));
    module_.kernels.push_back(std::move(kernel));
  }

  /// Longest first, each to the source that is shortest so far. A source costs about as much
  /// as some bytes of kernels, and the compiler spends that on one source after another.
  void deal_out_kernels() {
    constexpr size_t worth_a_source = 2200;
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
  return embedded_file(cuda_dialect().prelude) + embedded_file("common.cl") +
         embedded_file("tensor_probe.cu");
}

void emit_kernels(Lowering& lowering) { Emitter(lowering).emit(lowering.launches); }

std::string list_kernels(const Lowering& lowering) {
  std::string text;
  for (const Kernel& kernel : lowering.module.kernels) {
    if (kernel.gemm) continue;
    text += fmt::format("{}: source {}, {} bytes of shared memory\n", kernel.name, kernel.source,
                        kernel.shared_bytes);
    // The source names its parameters by position, as the printer does all namesakes.
    for (size_t place = 0; place < kernel.memories.size(); ++place) {
      text += fmt::format("  memory{} is #{}\n", place > 0 ? fmt::format("_{}", place) : "",
                          kernel.memories[place]);
    }
  }
  return text;
}

}  // namespace nnrun::gpu
