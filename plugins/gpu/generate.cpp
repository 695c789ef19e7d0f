// Puts the pieces of a plan together as kernels.
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <numeric>

#include "gpu/expressions.hpp"
#include "gpu/members.hpp"
#include "gpu/module.hpp"
#include "gpu/piece.hpp"
#include "gpu/sources.hpp"
#include "gpu/split_sums.hpp"
#include "sdk/backend.hpp"
#include "sdk/slots.hpp"

namespace nnrun::gpu {
namespace {

/// Pieces that share a launch, each with its own run of work-groups.
struct Bundle {
  std::vector<Piece> pieces;
  std::set<int> buffers;
  std::vector<int> loops;
  bool is_closed = false;
};

/// Where a buffer starts.
struct Address {
  int memory = 0;
  uint64_t offset = 0;
};

std::string summary_of(const sdk::Group& group) {
  const Node& first = group.nodes.front();
  std::string name = first.name;
  std::ranges::replace_if(name, [](char c) { return c < ' ' || c > '~' || c == '\\'; }, ' ');
  return fmt::format("instruction {} on ({})", first.index, name);
}

void save_source(const std::string& folder, const std::string& source, Dialect dialect) {
  const std::string file = fmt::format("{}/{:016x}.{}", folder, std::hash<std::string>()(source),
                                       dialect == Dialect::cuda ? "cu" : "cl");
  if (!(std::ofstream(file) << source << std::flush)) {
    throw sdk::Failure(NNRUN_FAILED, "NNRUN_KERNEL_DIR: can't write " + file);
  }
}

class Generator {
 public:
  Generator(sdk::Tree tree, const Target& target, bool uses_library)
      : target_(target),
        uses_library_(uses_library),
        first_block_(static_cast<int>(tree.buffers.size())) {
    std::optional<sdk::Plan> by_member = plan_by_member(tree, target);
    is_by_member_ = by_member.has_value();
    plan_ = by_member ? std::move(*by_member) : sdk::make_plan(std::move(tree), row_policy(target));
    add_matrix_scratch(plan_, target);
    uses_library_ &= !is_by_member_;
    if (uses_library_) separate_library_products(plan_);
    if (!is_by_member_) split_long_sums(plan_, target, uses_library_);
  }

  Module generate() {
    module_.steps = schedule(plan_.stages, {});
    place_buffers();
    for (const Bundle& bundle : bundles_) {
      const std::optional<LibraryProduct>& product = bundle.pieces.front().product;
      product ? add_product(*product) : write_kernel(bundle);
    }
    deal_out_kernels();
    if (const char* folder = std::getenv("NNRUN_KERNEL_DIR")) {
      save_source(folder, std::accumulate(texts_.begin(), texts_.end(), prelude()),
                  target_.dialect);
    }
    return std::move(module_);
  }

 private:
  std::vector<Step> schedule(const std::vector<sdk::Stage>& stages, const std::vector<int>& loops) {
    std::vector<Step> steps;
    for (const sdk::Stage& stage : stages) {
      if (stage.is_loop()) {
        std::vector<int> inner = loops;
        inner.push_back(stage.axis - NNRUN_AXIS_LOOP);
        steps.push_back(
            {-1, is_by_member_ ? schedule_members(stage, inner) : schedule(stage.body, inner),
             inner.back(), stage.count, stage.ranged});
        continue;
      }
      const size_t first = bundles_.size();
      for (const sdk::Group& group : stage.groups) add_to_wave(group, first, loops);
      for (size_t kernel = first; kernel < bundles_.size(); ++kernel) {
        const Step launch{.kernel = static_cast<int>(kernel)};
        const int64_t passes = bundles_[kernel].pieces.front().passes;
        steps.push_back(passes == 0 ? launch : Step{-1, {launch}, pass_depth, passes});
      }
    }
    return steps;
  }

  std::vector<Step> schedule_members(const sdk::Stage& loop, const std::vector<int>& loops) {
    const Piece piece = write_member_step(loop, plan_, target_).piece;
    bundles_.push_back({{piece}, piece.buffers, loops, true});
    return {{.kernel = static_cast<int>(bundles_.size()) - 1}};
  }

  Piece write_piece(const sdk::Group& group) const {
    if (const auto product = uses_library_ ? as_library_product(group) : std::nullopt) {
      return {.product = product,
              .buffers = {product->left.first.buffer, product->right.first.buffer,
                          product->result.first.buffer}};
    }
    switch (group.kind) {
      case sdk::Group::Kind::rows: return write_rows(group, plan_, target_);
      case sdk::Group::Kind::matrix: return write_matrix(group, target_);
      default: return write_elements(group, plan_, target_);
    }
  }

  void add_to_wave(const sdk::Group& group, size_t first, std::vector<int> loops) {
    Piece piece = write_piece(group);
    if (piece.passes > 0) loops.push_back(pass_depth);
    module_.uses_tensor_cores |= piece.uses_tensor_cores;
    piece.description = fmt::format("{}: {}", summary_of(group), piece.description);
    const bool stands_alone = group.kind != sdk::Group::Kind::elements || piece.product ||
                              piece.threads != target_.threads ||
                              (piece.pool_bytes > 0 && !target_.takes_branched_barriers);
    const auto has_room = [&](const Bundle& bundle) {
      std::set<int> buffers = bundle.buffers;
      buffers.insert(piece.buffers.begin(), piece.buffers.end());
      return !stands_alone && !bundle.is_closed &&
             std::ssize(buffers) + NNRUN_MAX_DEPTH <= target_.most_arguments;
    };
    auto bundle =
        std::find_if(bundles_.begin() + static_cast<int64_t>(first), bundles_.end(), has_room);
    if (bundle == bundles_.end())
      bundle = bundles_.insert(bundle, {.loops = loops, .is_closed = stands_alone});
    bundle->buffers.insert(piece.buffers.begin(), piece.buffers.end());
    // The longest work-groups start first, and the short ones fill the gaps.
    const auto place =
        std::ranges::upper_bound(bundle->pieces, piece.duration, std::greater(), &Piece::duration);
    bundle->pieces.insert(place, std::move(piece));
  }

  /// Small slots share one scratch block, to save arguments. Large ones stand alone, since a device
  /// may limit a single allocation.
  void place_buffers() {
    constexpr uint64_t large = 16 << 20;
    constexpr uint64_t alignment = 256;
    std::vector<bool> needs_memory(plan_.buffers.size());
    for (const Bundle& bundle : bundles_) {
      for (const int buffer : bundle.buffers) needs_memory[buffer] = true;
    }
    const sdk::Slots slots = sdk::assign_slots(plan_, needs_memory);
    std::vector<Address> of_slot;
    std::vector<uint64_t>& blocks = module_.scratch_bytes;
    for (const uint64_t bytes : slots.bytes) {
      if (blocks.empty() || blocks.back() >= large) blocks.push_back(0);
      of_slot.push_back({first_block_ + static_cast<int>(blocks.size()) - 1, blocks.back()});
      blocks.back() += (bytes + alignment - 1) / alignment * alignment;
    }
    for (int buffer = 0; const int slot : slots.of_buffer) {
      addresses_.push_back(slot < 0 ? Address{buffer} : of_slot[slot]);
      ++buffer;
    }
  }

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
    const bool is_cuda = target_.dialect == Dialect::cuda;
    std::string text(embedded_file(is_cuda ? "dialect_cuda.cu" : "dialect_opencl.cl"));
    if (!target_.has_f64) text += "#define NNRUN_MATH_NO_F64\n";
    if (!target_.divides_exactly) text += embedded_file("exact_divide.cl");
    text += with_includes("common.cl");
    return text + (needs_wide_indices()
                       ? "typedef int64 index_t;\ntypedef nnrun_uint64 unsigned_index_t;\n"
                       : "typedef int index_t;\ntypedef nnrun_uint32 unsigned_index_t;\n");
  }

  void add_product(LibraryProduct product) {
    for (Operand* first : {&product.left.first, &product.right.first, &product.result.first}) {
      const Address& address = addresses_[first->buffer];
      first->buffer = address.memory;
      first->offset += static_cast<int64_t>(address.offset / sizeof(float));
    }
    module_.kernels.push_back({.product = product});
    texts_.emplace_back();
  }

  void write_kernel(const Bundle& bundle) {
    // No name starts with another, since Oclgrind would add up the shared memory of the two.
    Kernel kernel{.name = fmt::format("kernel_{}_", module_.kernels.size()),
                  .work_groups = 0,
                  .threads = bundle.pieces.front().threads,
                  .loops = bundle.loops};
    std::string parameters;
    std::string pointers;
    for (const int buffer : bundle.buffers) {
      const Address& address = addresses_[buffer];
      if (std::ranges::count(kernel.memories, address.memory) == 0) {
        kernel.memories.push_back(address.memory);
        parameters += fmt::format(", GLOBAL char* memory{}", address.memory);
      }
      pointers += fmt::format("GLOBAL {0}* const b{1} = (GLOBAL {0}*)(memory{2} + {3});\n",
                              type_name(plan_.buffers[buffer].type), buffer, address.memory,
                              address.offset);
    }
    for (const int depth : bundle.loops) parameters += fmt::format(", int i{}", depth);

    std::string branches;
    int64_t pool_bytes = 4;
    int resident = 0;
    for (const Piece& piece : bundle.pieces) {
      if (&piece != &bundle.pieces.front()) branches += "else ";
      if (&piece != &bundle.pieces.back()) {
        branches += fmt::format("if (work_group < {}) ", kernel.work_groups + piece.work_groups);
      }
      branches +=
          fmt::format("{{\n// {}\nconst index_t group = (work_group - {}) & INT_LIMIT;\n{}}}\n",
                      piece.description, kernel.work_groups, piece.code);
      kernel.work_groups += piece.work_groups;
      pool_bytes = std::max(pool_bytes, piece.pool_bytes);
      if (piece.resident > 0 && (resident == 0 || piece.resident < resident))
        resident = piece.resident;
    }
    kernel.shared_bytes = pool_bytes;
    if (kernel.work_groups > INT32_MAX ||
        std::ssize(kernel.memories) + std::ssize(kernel.loops) > target_.most_arguments) {
      throw sdk::Failure(NNRUN_UNSUPPORTED, bundle.pieces.front().description +
                                                ": too many work-groups or buffers for one kernel");
    }
    texts_.push_back(fill("kernel.cl", {{"NAME", kernel.name},
                                        {"THREADS", kernel.threads},
                                        {"RESIDENT", std::max(resident, 1)},
                                        {"PARAMETERS", parameters.erase(0, 2)},
                                        {"POOL_WORDS", pool_bytes / 4},
                                        {"WORK_GROUPS", kernel.work_groups},
                                        {"POINTERS", pointers},
                                        {"OVERLAPS", target_.overlaps_launches},
                                        {"PIECES", branches}}));
    module_.kernels.push_back(std::move(kernel));
  }

  /// Longest first, each to the source that is shortest so far. A source costs some time of its
  /// own, so short kernels share one.
  void deal_out_kernels() {
    constexpr size_t worth_a_source = 4000;
    std::vector<size_t> order(texts_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](size_t it) { return texts_[it].size(); });
    const std::string start = prelude();
    std::vector<std::string>& sources = module_.sources;
    for (const size_t kernel : order) {
      if (texts_[kernel].empty()) break;
      auto shortest = std::ranges::min_element(sources, {}, &std::string::size);
      if (sources.empty() || (std::ssize(sources) < target_.most_sources &&
                              shortest->size() > start.size() + worth_a_source)) {
        shortest = sources.insert(sources.end(), start);
      }
      *shortest += texts_[kernel];
      module_.kernels[kernel].source = static_cast<size_t>(shortest - sources.begin());
    }
  }

  const Target& target_;
  bool uses_library_;
  sdk::Plan plan_;
  int first_block_;  ///< The number of the first scratch block among the memories
  bool is_by_member_ = false;
  std::vector<Bundle> bundles_;
  std::vector<Address> addresses_;
  Module module_;
  std::vector<std::string> texts_;  ///< Of each of its kernels
};

}  // namespace

std::string tensor_probe_source() {
  return std::string(embedded_file("dialect_cuda.cu")) + with_includes("common.cl") +
         std::string(embedded_file("tensor_probe.cu"));
}

Module generate(const nnrun_program& program, const Target& target) {
  const bool uses_library = target.has_library && (program.flags & NNRUN_FAST_MATH) != 0;
  return Generator(sdk::parse(program), target, uses_library).generate();
}

}  // namespace nnrun::gpu
