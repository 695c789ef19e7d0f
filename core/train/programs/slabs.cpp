#include "train/programs/slabs.hpp"

#include <algorithm>
#include <bit>

#include "ir/parallel/shards.hpp"

namespace nnrun {
namespace {

using Tensors = std::vector<TensorView>;

/// The one that holds the fewest results at once, and then pads the last group least. It is a power
/// of two or all units, so each group is a subtree.
int64_t best_radix(int64_t units) {
  int64_t best = units;
  std::pair<int64_t, int64_t> least{units, units};
  for (int64_t radix = 2; radix < units; radix *= 2) {
    const int64_t groups = divide_up(units, radix);
    if (const std::pair cost{radix + groups, radix * groups}; cost < least) {
      least = cost;
      best = radix;
    }
  }
  return best;
}

/// Consecutive examples that are padded alike: some blocks that form a subtree, or part of one.
struct Stretch {
  int64_t first, end;
  int64_t blocks, block;  ///< How many, and their length
  Padding padding;
};

/// How some blocks are worked through: a tree of `groups` x `radix` units. A unit is some whole
/// blocks in one slab, or one block as a chain through `slabs`.
struct Tiling {
  int64_t blocks = 1;  ///< Of a unit: a power of two, or all
  int64_t groups = 1, radix = 1;
  bool is_side_by_side = false;  ///< The units advance together; then there is one group
  int64_t slabs = 1, size = 1;   ///< In a unit, and the examples of each
  int64_t segments = 1;          ///< To a sequence
  Padding padding;               ///< Of a segment

  Tiling(const Stretch& stretch, const SlabLimits& limits) : padding(stretch.padding) {
    const int64_t all = stretch.blocks;
    int64_t room = std::max<int64_t>(limits.padded_steps / padding.steps, 1);
    if (const int64_t steps = padding.steps; steps > limits.steps) {
      segments = divide_up(steps, limits.steps);
      padding.steps = equal_share(steps, limits.steps);
      padding.is_needed = padding.is_needed || steps % padding.steps != 0;
    }
    const int64_t fitting = std::max<int64_t>(std::min(room / stretch.block, limits.blocks), 1);
    is_side_by_side =
        limits.allows_side_by_side && fitting < all && all <= std::min(room, limits.blocks);
    if (is_side_by_side) {
      room /= all;
    } else {
      blocks = all <= fitting ? all : static_cast<int64_t>(std::bit_floor<uint64_t>(fitting));
    }
    const int64_t units = divide_up(all, blocks);
    radix = is_side_by_side ? units : best_radix(units);
    groups = divide_up(units, radix);
    slabs = divide_up(blocks * stretch.block, room);
    size = divide_up(blocks * stretch.block, slabs);
  }
};

/// Of a triangle, the square that it lies in.
Shape extent_of(Shape shape) { return shape.lower ? Shape{shape.m, shape.m, true} : shape; }

class SlabWriter {
 public:
  SlabWriter(NamedProgram& program, const Plan& plan, const Stretch& stretch,
             const SlabLimits& limits, const std::function<void(Slab)>& write)
      : program_(program),
        plan_(plan),
        write_(write),
        tiling_(stretch, limits),
        unrolls_units_(limits.nests_deeply && tiling_.groups > 1),
        span_(tiling_.blocks * stretch.block),
        first_(stretch.first),
        end_(stretch.end) {}

  /// For part of a block: its chains go on from what `sums` hold.
  void go_on(const Tensors& sums) const { write_chains({Operand().at(first_), sums}, 1, true); }

  Tensors write(std::span<const TensorView> models) const {
    const Part all{Operand().at(first_), copies_of(models, 1)};
    write_tree(tiling_.groups, all, [&](const Part& groups) {
      for_each_part(tiling_.groups, 0, groups, tiling_.radix * span_, [&](const Part& group) {
        write_tree(tiling_.radix, group, [&](const Part& units) { write_units(units); });
      });
    });
    return all.sums;
  }

 private:
  /// Some examples, and where their sums go.
  struct Part {
    Operand start;  ///< The first one's index, as the pattern of an iota
    Tensors sums;
  };
  using PartWriter = std::function<void(const Part&)>;

  Tensors copies_of(std::span<const TensorView> models, int64_t count) const {
    Tensors copies;
    for (const TensorView& it : models)
      copies.push_back({program_.local(plan_.type, count * it.size()), it.shape});
    return copies;
  }

  /// `fill` writes `count` sums, one after another, and the tree adds them.
  void write_tree(int64_t count, const Part& whole, const PartWriter& fill) const {
    if (count == 1) return fill(whole);
    const Tensors parts = copies_of(whole.sums, count);
    fill({whole.start, parts});
    program_.set_label("sum of blocks");
    for (size_t index = 0; const TensorView& part : parts) {
      program_.reduce(NNRUN_ADD, extent_of(part.shape), {count, 1}, whole.sums[index++].elements(),
                      part.elements().along(Axis::k, part.size()));
    }
  }

  /// A loop over parts that start `stride` examples apart.
  void for_each_part(int64_t count, uint32_t flags, const Part& first, int64_t stride,
                     const PartWriter& write_part) const {
    if (count == 1) return write_part(first);
    program_.set_label("blocks");
    program_.loop(count, flags, [&](Axis axis) {
      Part part{first.start.along(axis, stride), first.sums};
      for (TensorView& it : part.sums) it.first = it.first.along(axis, it.size());
      write_part(part);
    });
  }

  void write_units(Part unit) const {
    if (tiling_.is_side_by_side) return write_chains(unit, tiling_.radix);
    const auto write_one = [&](const Part& it) { write_chains(it, 1); };
    if (!unrolls_units_) return for_each_part(tiling_.radix, 0, unit, span_, write_one);
    for (int64_t done = 0; done < tiling_.radix; ++done) {
      write_one(unit);
      unit.start = unit.start.at(span_);
      for (TensorView& it : unit.sums) it.first = it.first.at(it.size());
    }
  }

  /// Of `together` units. The loop over slabs never lies in an independent one, so the host can
  /// stream rows to it.
  void write_chains(const Part& first, int64_t together, bool goes_on = false) const {
    const Shape slabs{tiling_.slabs, tiling_.segments};
    const auto write_step = [&](const Operand& offset, const Segment& segment) {
      for_each_part(together, NNRUN_INDEPENDENT, first, span_, [&](const Part& unit) {
        const int64_t size = std::min(tiling_.size, end_ - first_);
        write_({{size, tiling_.padding},
                [&](Axis place) { return pick(unit.start, place, offset); },
                segment,
                unit.sums,
                goes_on || slabs.m * slabs.n > 1});
      });
    };
    if (slabs.m * slabs.n == 1) return write_step({}, {});
    program_.set_label("empty sums");
    for (const TensorView& sum : std::span(first.sums).first(goes_on ? 0 : first.sums.size())) {
      const TensorView all{sum.first,
                           sum.shape.lower ? sum.shape : Shape{1, together * sum.size()}};
      program_.map(NNRUN_COPY, extent_of(all.shape), all.elements(), {constant(plan_.type, 0)});
    }
    // Slabs and segments share one loop, since there is no level of nesting to spare.
    program_.set_label("slabs");
    const Operand offsets = numbers(slabs, Operand().along(Axis::m, tiling_.size));
    Segment segment{.last_first_step = (slabs.n - 1) * tiling_.padding.steps};
    if (slabs.n > 1)
      segment.first_step = numbers(slabs, Operand().along(Axis::n, tiling_.padding.steps));
    program_.loop(slabs.m * slabs.n, 0, [&](Axis slab) {
      if (segment.is_set()) segment.first_step = segment.first_step.along(slab);
      write_step(offsets.along(slab), segment);
    });
  }

  /// What lies beyond its unit, the subtree or the fold repeats a real example, and counts for
  /// nothing. `offset` is the slab's place in its unit, if that has several.
  Pick pick(const Operand& unit_start, Axis place, const Operand& offset) const {
    program_.set_label("example");
    Graph graph;
    graph.set_label("example");
    Value index = graph.view(numbers({}, unit_start.along(place)));
    Value end = graph.view(constant(Type::i32, static_cast<double>(end_)));
    if (plan_.has_folds()) end = at_most(end, graph.view(example_count(program_, plan_)));
    if (offset.buffer != NNRUN_UNUSED) {
      index = index + graph.view(offset);
      end = at_most(end, graph.view(numbers({}, unit_start.at(span_))));
    }
    const std::array results{at_most(index, end - 1), convert(less(index, end), plan_.type)};
    const Lowering lowered(program_, results);
    return {lowered.operand(results[0]), lowered.operand(results[1])};
  }

  Operand numbers(Shape shape, const Operand& pattern) const {
    const TensorView all{program_.local(Type::i32, shape.m * shape.n), shape};
    program_.iota(shape, all.elements(), pattern);
    return all.first;
  }

  NamedProgram& program_;
  const Plan& plan_;
  const std::function<void(Slab)>& write_;
  Tiling tiling_;
  bool unrolls_units_;
  int64_t span_;         ///< The examples of a unit
  int64_t first_, end_;  ///< Those of the stretch
};

/// Where a few long sequences would pad all others, it cuts a sum into stretches, each with its own
/// padding. The terms and their order stay, and so do the bits.
class StretchWriter {
 public:
  StretchWriter(NamedProgram& program, const Plan& plan, std::span<const TensorView> models,
                const SlabLimits& limits, const std::function<void(Slab)>& write)
      : program_(program), plan_(plan), models_(models), limits_(limits), write_(write) {
    if (!plan.padding.is_needed) return;
    lengths_.resize(plan.examples);
    for (const Fold& fold : plan.folds) {
      // A shorter fold repeats its last example.
      const std::vector<Sequence>& own = fold.data->windows;
      for (size_t place = 0; place < lengths_.size(); ++place) {
        const auto length = static_cast<int64_t>(own[std::min(place, own.size() - 1)].length);
        lengths_[place] = std::max(lengths_[place], length);
      }
    }
    overhead_ = std::max(least_overhead, plan.examples * plan.padding.steps / most_stretches);
  }

  Tensors write(Subtree subtree) const {
    const auto [first, end] = examples_of(subtree);
    if (lengths_.empty() || cost_of(subtree) == whole_cost(first, end))
      return writer_for(first, end, subtree.count, plan_.block).write(models_);
    if (subtree.count == 1) return write_block(cut_block(first, end).ends, first);
    const auto [left, right] = halves_of(subtree);
    Tensors sums = write(left);
    const Tensors others = write(right);
    program_.set_label("sum of blocks");
    for (size_t index = 0; TensorView & sum : sums) {
      const TensorView total{program_.local(plan_.type, sum.size()), sum.shape};
      program_.map(NNRUN_ADD, extent_of(sum.shape), total.elements(),
                   {sum.elements(), others[index++].elements()});
      sum = total;
    }
    return sums;
  }

 private:
  /// Each is more code for a GPU to compile.
  static constexpr int64_t most_stretches = 128, least_overhead = 1 << 15;

  /// Costs are in padded steps.
  struct Cut {
    int64_t cost = 0;
    std::vector<int64_t> ends;
  };

  static std::pair<Subtree, Subtree> halves_of(Subtree it) {
    const auto left = static_cast<int64_t>(std::bit_floor<uint64_t>(it.count - 1));
    return {{it.first, left}, {it.first + left, it.count - left}};
  }
  std::pair<int64_t, int64_t> examples_of(Subtree it) const {
    return {it.first * plan_.block, std::min((it.first + it.count) * plan_.block, plan_.examples)};
  }
  int64_t longest_of(int64_t first, int64_t end) const {
    return std::max_element(lengths_.begin() + first, lengths_.begin() + end) - lengths_.begin();
  }
  int64_t whole_cost(int64_t first, int64_t end) const {
    return overhead_ + (end - first) * lengths_[longest_of(first, end)];
  }

  int64_t cost_of(Subtree subtree) const {
    const auto [first, end] = examples_of(subtree);
    if (subtree.count == 1) return cut_block(first, end).cost;
    const auto [left, right] = halves_of(subtree);
    return std::min(whole_cost(first, end), cost_of(left) + cost_of(right));
  }

  /// The longest sequence runs alone, if that pays.
  Cut cut_block(int64_t first, int64_t end, int depth = 16) const {
    if (first == end) return {};
    Cut whole{whole_cost(first, end), {end}};
    if (depth == 0 || whole.cost <= 2 * overhead_) return whole;
    const int64_t longest = longest_of(first, end);
    Cut parts = cut_block(first, longest, depth - 1);
    const Cut later = cut_block(longest + 1, end, depth - 1);
    parts.cost += whole_cost(longest, longest + 1) + later.cost;
    parts.ends.push_back(longest + 1);
    parts.ends.insert(parts.ends.end(), later.ends.begin(), later.ends.end());
    return parts.cost < whole.cost ? parts : whole;
  }

  Tensors write_block(std::span<const int64_t> ends, int64_t first) const {
    Tensors sums = writer_for(first, ends[0], 1, ends[0] - first).write(models_);
    for (size_t part = 1; part < ends.size(); ++part)
      writer_for(ends[part - 1], ends[part], 1, ends[part] - ends[part - 1]).go_on(sums);
    return sums;
  }

  SlabWriter writer_for(int64_t first, int64_t end, int64_t blocks, int64_t block) const {
    const Padding padding =
        lengths_.empty() ? plan_.padding : Padding(lengths_[longest_of(first, end)]);
    return {program_, plan_, {first, end, blocks, block, padding}, limits_, write_};
  }

  NamedProgram& program_;
  const Plan& plan_;
  std::span<const TensorView> models_;
  const SlabLimits& limits_;
  const std::function<void(Slab)>& write_;
  std::vector<int64_t> lengths_;  ///< By place, the longest of any fold; empty if all are alike
  int64_t overhead_ = 0;          ///< Of a stretch
};

}  // namespace

std::vector<TensorView> sum_in_slabs(NamedProgram& program, const Plan& plan,
                                     std::span<const TensorView> models, const SlabLimits& limits,
                                     const std::function<void(Slab)>& write) {
  const StretchWriter writer(program, plan, models, limits, write);
  return sum_over_shards(program, divide_up(plan.examples, plan.block),
                         [&](Subtree subtree) { return writer.write(subtree); });
}

}  // namespace nnrun
