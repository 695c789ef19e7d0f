#include "train/least_squares/normal_matrix.hpp"

#include <algorithm>
#include <bit>

#include "train/epoch_program.hpp"
#include "train/least_squares/slab_size.hpp"
#include "train/parallel/shards.hpp"

namespace nnrun {
namespace {

int64_t power_of_two_from(int64_t count) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(count)));
}

class NormalMatrixWriter {
 public:
  NormalMatrixWriter(NamedProgram& program, const Plan& plan, int64_t slab_bytes)
      : program_(program),
        plan_(plan),
        columns_(plan.network),
        triangle_{columns_.count(), columns_.count(), true},
        block_(plan.block_for(plan.examples())),
        size_(choose_slab_size(plan, slab_bytes)),
        slab_(program.local(plan.type(), size_.rows() * columns_.stride())) {}

  /// The top of the tree is a loop, which keeps the program short. Below it the halves are written
  /// out, which keeps the number of triangles down.
  TensorView write(Subtree subtree) {
    constexpr int64_t most_parts = 4;
    end_ = std::min((subtree.first + subtree.count) * block_, plan_.examples());
    const Operand start = Operand().at(subtree.first * block_);
    const TensorView total{matrices(1), {columns_.count(), columns_.stride(), true}};
    const int64_t each = std::max(size_.blocks, power_of_two_from(subtree.count) / most_parts);
    const int64_t count = divide_up(subtree.count, each);
    if (count == 1) {
      write_halves(start, subtree.count, total.first, 0);
      return total;
    }
    const Operand parts = matrices(count);
    program_.set_label("blocks");
    program_.loop(count, 0, [&](Axis part) {
      write_halves(start.along(part, each * block_), each, parts.along(part, matrix_size()), 0);
    });
    program_.set_label("sum of blocks");
    program_.reduce(NNRUN_ADD, triangle_, {count, 1}, entries(total.first),
                    entries(parts).along(Axis::k, matrix_size()));
    return total;
  }

  void copy(const Operand& from, const Operand& to) const {
    program_.set_label("normal matrix");
    program_.map(NNRUN_COPY, triangle_, entries(to), {from.buffer < 0 ? from : entries(from)});
  }

 private:
  int64_t matrix_size() const { return columns_.count() * columns_.stride(); }
  Operand matrices(int64_t count) const {
    return program_.local(plan_.type(), count * matrix_size());
  }
  Operand entries(const Operand& first) const {
    return first.along(Axis::m, columns_.stride()).along(Axis::n);
  }

  /// `start` is the first example's index, as the pattern of an iota. `waiting` left halves hold a
  /// spare matrix each.
  void write_halves(const Operand& start, int64_t blocks, const Operand& sum, size_t waiting) {
    if (blocks <= size_.blocks) return write_blocks(start, blocks, sum);
    if (spares_.size() == waiting) spares_.push_back(matrices(1));
    const Operand right = spares_[waiting];
    const int64_t half = power_of_two_from(blocks) / 2;
    write_halves(start, half, sum, waiting);
    write_halves(start.at(half * block_), blocks - half, right, waiting + 1);
    program_.set_label("sum of blocks");
    program_.map(NNRUN_ADD, triangle_, entries(sum), {entries(sum), entries(right)});
  }

  /// Whole blocks in one slab, or one block as a chain through several.
  void write_blocks(const Operand& start, int64_t blocks, const Operand& sum) const {
    const int64_t examples = std::min(blocks * block_, end_ - start.offset);
    const Shape slabs{divide_up(examples, size_.examples), size_.stretches};
    program_.set_label("slabs");
    const Operand end = numbers({}, start.at(examples));
    program_.map(NNRUN_MIN, {}, end, {end, constant(Type::i32, static_cast<double>(end_))});
    const Operand firsts = numbers(slabs, start.along(Axis::m, size_.examples));
    if (slabs.m * slabs.n == 1) {
      write_slab(examples, firsts, end, {});
      return multiply(sum, {examples * size_.rows_of_example, block_ * size_.rows_of_example});
    }
    Stretch stretch{.last_first_step = (size_.stretches - 1) * size_.padding.steps};
    if (size_.stretches > 1) {
      stretch.first_step = numbers(slabs, Operand().along(Axis::n, size_.padding.steps));
    }
    copy(constant(plan_.type(), 0), sum);
    program_.set_label("slabs");
    program_.loop(slabs.m * slabs.n, 0, [&](Axis slab) {
      if (stretch.is_set()) stretch.first_step = stretch.first_step.along(slab);
      write_slab(size_.examples, firsts.along(slab), end, stretch);
      multiply(sum, {.count = size_.rows(), .block = size_.rows(), .start = entries(sum)});
    });
  }

  void multiply(const Operand& sum, const Terms& terms) const {
    const Operand rows = slab_.along(Axis::k, columns_.stride());
    program_.set_label("normal matrix");
    program_.matmul(triangle_, terms, entries(sum), rows.along(Axis::m), rows.along(Axis::n));
  }

  void write_slab(int64_t examples, const Operand& first, const Operand& end,
                  const Stretch& stretch) const {
    const auto for_each_example = [&](const Operand& rows, const Operand& output) {
      program_.set_label("rows");
      program_.loop(examples, NNRUN_INDEPENDENT, [&](Axis place) {
        const Example example = write_example(place, first, end);
        const Operand own = rows.along(place, size_.rows_of_example * columns_.stride());
        if (plan_.network.takes_sequences()) {
          write_sequence_jacobian(program_, plan_, example, stretch, own);
        } else {
          write_row_jacobian(program_, plan_, example, output, own);
        }
      });
    };
    const int64_t outputs = plan_.network.output_width();
    if (plan_.network.takes_sequences() || outputs == 1) return for_each_example(slab_, {});
    const Operand output_numbers = numbers({1, outputs}, Operand().along(Axis::n));
    program_.set_label("outputs");
    program_.loop(outputs, NNRUN_INDEPENDENT, [&](Axis output) {
      for_each_example(slab_.along(output, columns_.stride()), output_numbers.along(output));
    });
  }

  /// From `end` on, examples repeat the one before it and count for nothing.
  Example write_example(Axis place, const Operand& first, const Operand& end) const {
    program_.set_label("example");
    Graph graph;
    graph.set_label("example");
    const Value offset = graph.view(numbers({}, Operand().along(place)));
    const Value limit = graph.view(end);
    const Value index = graph.view(first) + offset;
    const std::array results{at_most(index, limit - 1), convert(less(index, limit), plan_.type())};
    const Lowering lowered(program_, results);
    Example example{lowered.operand(results[0]), lowered.operand(results[1]), {}, size_.padding};
    if (plan_.network.has_feedback()) {
      example.is_open = program_.common(array::is_open, Type::i32, 1);
    }
    return example;
  }

  Operand numbers(Shape shape, const Operand& pattern) const {
    const TensorView all{program_.local(Type::i32, shape.m * shape.n), shape};
    program_.iota(shape, all.elements(), pattern);
    return all.first;
  }

  NamedProgram& program_;
  const Plan& plan_;
  JacobianColumns columns_;
  Shape triangle_;
  int64_t block_;
  SlabSize size_;
  Operand slab_;
  std::vector<Operand> spares_;
  int64_t end_ = 0;  ///< Of the examples of the subtree in hand
};

}  // namespace

void write_normal_matrix(NamedProgram& program, const Plan& plan, const Operand& out,
                         int64_t slab_bytes) {
  NormalMatrixWriter writer(program, plan, slab_bytes);
  const std::vector<TensorView> totals =
      sum_over_shards(program, divide_up(plan.examples(), plan.block_for(plan.examples())),
                      [&](Subtree subtree) { return std::vector{writer.write(subtree)}; });
  writer.copy(totals.front().first, out);
}

}  // namespace nnrun
