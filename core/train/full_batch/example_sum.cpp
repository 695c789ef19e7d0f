#include "train/full_batch/example_sum.hpp"

#include <algorithm>

#include "train/epoch_program.hpp"
#include "train/full_batch/slabs.hpp"
#include "train/parallel/shards.hpp"
#include "train/sample_weights.hpp"

namespace nnrun {
namespace {

using Tensors = std::vector<TensorView>;

int64_t size_of_tensor(const TensorView& tensor) { return tensor.shape.m * tensor.shape.n; }

/// For one member. A GPU needs hundreds of long sequences at once to be busy.
int64_t usual_budget(const Plan& plan) {
  double mebibytes = plan.network.takes_sequences() ? 1024 : 64;
  if (const double limit = *plan.job.backend.memory_limit; limit > 0) {
    mebibytes = std::min(mebibytes, limit / 8);
  }
  const int64_t parts = std::clamp<int64_t>(*plan.job.ensemble.members / 4, 1, 16);
  return static_cast<int64_t>(mebibytes * (1 << 20)) / parts;
}

class ExampleSumWriter {
 public:
  ExampleSumWriter(NamedProgram& program, const Plan& plan, const ExampleSums& write)
      : program_(program),
        plan_(plan),
        write_(write),
        block_(plan.block_for(plan.examples())),
        share_(program.local(plan.type(), 1)) {
    program.set_label("share of an example");
    program.map(NNRUN_COPY, {}, share_, {constant(plan.type(), 1 / training_sample_weight(plan))});
  }

  int64_t block() const { return block_; }
  int64_t blocks() const { return divide_up(plan_.examples(), block_); }

  /// Writes a single example, to see what it takes.
  std::pair<SumBytes, Tensors> measure() {
    const Tensors results = write_slab(1, Operand(), nullptr);
    program_.view();  // Finds the owners.
    SumBytes bytes;
    for (const nnrun_buffer& buffer : program_.buffers()) {
      if (buffer.storage != NNRUN_LOCAL) continue;
      (buffer.owner < 0 ? bytes.result : bytes.example) +=
          buffer.count * static_cast<int64_t>(nnrun_type_size(buffer.type));
    }
    return {bytes, results};
  }

  /// `models` have the results' types and shapes.
  Tensors write_subtree(Subtree subtree, const Slabs& slabs, const Tensors& models) {
    const int64_t first = subtree.first * block_;
    end_ = std::min(first + subtree.count * block_, plan_.examples());
    const Operand start = Operand().at(first);
    if (slabs.is_single) return write_slab(end_ - first, start, nullptr);

    const Tensors totals = copies_of(models, 1);
    write_tree(slabs.groups, totals, [&](const Tensors& groups) {
      for_each_part(slabs.groups, 0, {start, groups}, slabs.radix * block_, [&](const Part& group) {
        write_tree(slabs.radix, group.sums,
                   [&](const Tensors& blocks) { write_blocks(slabs, {group.start, blocks}); });
      });
    });
    return totals;
  }

 private:
  /// Some examples, and where their sums go.
  struct Part {
    Operand start;  ///< The first one's index, as the pattern of an iota
    Tensors sums;
  };

  Tensors copies_of(const Tensors& models, int64_t count) const {
    Tensors copies = models;
    for (TensorView& copy : copies) {
      copy.first = program_.local(copy.first.element_type(), count * size_of_tensor(copy));
    }
    return copies;
  }

  /// `fill` writes `count` sums, one after another, and the tree adds them.
  void write_tree(int64_t count, const Tensors& totals,
                  const std::function<void(const Tensors&)>& fill) const {
    if (count == 1) return fill(totals);
    const Tensors parts = copies_of(totals, count);
    fill(parts);
    program_.set_label("sum of blocks");
    for (size_t index = 0; const TensorView& part : parts) {
      program_.reduce(NNRUN_ADD, part.shape, {count, 1}, totals[index++].elements(),
                      part.elements().along(Axis::k, size_of_tensor(part)));
    }
  }

  /// A loop over parts that start `stride` examples apart.
  void for_each_part(int64_t count, uint32_t flags, const Part& first, int64_t stride,
                     const std::function<void(const Part&)>& write_part) const {
    if (count == 1) return write_part(first);
    program_.set_label("blocks");
    program_.loop(count, flags, [&](Axis axis) {
      Part part{first.start.along(axis, stride), first.sums};
      for (TensorView& it : part.sums) it.first = it.first.along(axis, size_of_tensor(it));
      write_part(part);
    });
  }

  /// The loop over slabs never lies in an independent one, so the host can stream rows to it.
  void write_blocks(const Slabs& slabs, const Part& first) const {
    const int64_t together = slabs.are_side_by_side ? slabs.radix : 1;
    const auto write_step = [&](const Part& blocks, const Operand& in_block) {
      for_each_part(together, NNRUN_INDEPENDENT, blocks, block_, [&](const Part& block) {
        redirect(write_slab(slabs.size, block.start, &in_block), block.sums, slabs.count > 1);
      });
    };
    for_each_part(slabs.radix / together, 0, first, block_, [&](const Part& blocks) {
      if (slabs.count == 1) return write_step(blocks, {});
      program_.set_label("empty sums");
      for (const TensorView& sum : blocks.sums) {
        program_.map(NNRUN_COPY, {1, together * size_of_tensor(sum)}, sum.first.along(Axis::n),
                     {constant(sum.first.element_type(), 0)});
      }
      program_.set_label("slabs");
      program_.loop(slabs.count, 0, [&](Axis slab) {
        write_step({blocks.start.along(slab, slabs.size), blocks.sums},
                   Operand().along(slab, slabs.size));
      });
    });
  }

  /// `in_block` is the first example's place in its block; null where no example is padding.
  Tensors write_slab(int64_t size, const Operand& start, const Operand* in_block) const {
    Tensors results;
    program_.set_label("rows");
    program_.loop(size, NNRUN_INDEPENDENT, [&](Axis place) {
      TrainingExample example;
      program_.set_label("example");
      example.index = counter(start.along(place));
      example.is_real = program_.local(plan_.type(), 1);
      if (in_block == nullptr) {
        program_.map(NNRUN_COPY, {}, example.is_real, {constant(plan_.type(), 1)});
      } else {
        mask_padding(example, counter(in_block->along(place)));
      }
      if (plan_.network.has_feedback()) {
        example.is_open = program_.common(array::is_open, Type::i32, 1);
      }
      if (plan_.network.takes_sequences()) example.padding = Padding(plan_.data.windows);
      example.share = share_;
      example.batch = {.count = size, .block = block_, .across = true};
      results = write_(program_, example);
    });
    return results;
  }

  Operand counter(const Operand& pattern) const {
    const Operand value = program_.local(Type::i32, 1);
    program_.iota({}, value, pattern);
    return value;
  }

  /// What lies beyond its block or the subtree repeats a real example, and counts for nothing.
  void mask_padding(Example& example, const Operand& place_in_block) const {
    const auto whole = [&](uint32_t function, const Operand& a, const Operand& b) {
      const Operand result = program_.local(Type::i32, 1);
      program_.map(function, {}, result, {a, b});
      return result;
    };
    const auto number = [](int64_t it) { return constant(Type::i32, static_cast<double>(it)); };
    const Operand is_in_block = whole(NNRUN_LESS, place_in_block, number(block_));
    const Operand is_in_subtree = whole(NNRUN_LESS, example.index, number(end_));
    program_.map(NNRUN_CONVERT, {}, example.is_real,
                 {whole(NNRUN_MULTIPLY, is_in_block, is_in_subtree)});
    example.index = whole(NNRUN_MIN, example.index, number(end_ - 1));
  }

  /// Makes the sums that were just written end in `sums`, and with `go_on` start from them too.
  void redirect(const Tensors& written, const Tensors& sums, bool go_on) const {
    for (size_t index = 0; index < written.size(); ++index) {
      const int32_t buffer = written[index].first.buffer;
      for (nnrun_instruction& it : program_.instructions()) {
        if (it.out.buffer != buffer) continue;
        it.out = sums[index]
                     .first.at(it.out.offset)
                     .along(Axis::m, it.out.stride[NNRUN_AXIS_M])
                     .along(Axis::n, it.out.stride[NNRUN_AXIS_N]);
        if (!go_on) continue;
        it.in[2] = it.out;
        it.flags |= NNRUN_CONTINUE;
      }
      program_.buffers()[buffer].count = 0;
    }
  }

  NamedProgram& program_;
  const Plan& plan_;
  const ExampleSums& write_;
  int64_t block_;
  Operand share_;
  int64_t end_ = 0;  ///< Of the examples of the subtree in hand
};

}  // namespace

std::vector<TensorView> sum_over_examples(NamedProgram& program, const Plan& plan,
                                          const ExampleSums& write, int64_t budget) {
  NamedProgram scratch;
  const std::pair<SumBytes, Tensors> measured = ExampleSumWriter(scratch, plan, write).measure();
  ExampleSumWriter writer(program, plan, write);
  return sum_over_shards(program, writer.blocks(), [&](Subtree subtree) {
    const Slabs slabs = cut_into_slabs(subtree.count, writer.block(), measured.first,
                                       budget > 0 ? budget : usual_budget(plan));
    return writer.write_subtree(subtree, slabs, measured.second);
  });
}

}  // namespace nnrun
