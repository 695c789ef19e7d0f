#include <gtest/gtest.h>

#include "ir/listing.hpp"
#include "ir/program.hpp"

namespace nnrun {
namespace {

class Validate : public testing::Test {
 protected:
  /// Writes to a copy of the program, which must then be refused with these words.
  void expect_refused(const char* complaint, const std::function<void(Program&)>& write) const {
    Program program = program_;
    try {
      write(program);
      program.view();
      ADD_FAILURE() << "accepted, though " << complaint;
    } catch (const std::logic_error& error) {
      EXPECT_PRED_FORMAT2(testing::IsSubstring, complaint, error.what());
    }
  }

  Program program_;
  const Operand x_ = program_.bound(Type::f32, 8);
  const Operand y_ = program_.bound(Type::f32, 8);
  const Operand whole_ = program_.bound(Type::i32, 8);
};

TEST_F(Validate, GivesALocalTheInnermostLoopAroundItsUses) {
  const Operand term = program_.local(Type::f32, 1);
  const Operand sum = program_.local(Type::f32, 1);
  program_.loop(2, 0, [&](Axis step) {
    program_.loop(4, NNRUN_INDEPENDENT, [&](Axis row) {
      program_.set_label("square");
      program_.map(NNRUN_MULTIPLY, {}, term,
                   {x_.along(step, 4).along(row), constant(Type::f32, 2)});
      program_.reduce(NNRUN_ADD, {}, {4, 2, true}, sum, term);
    });
    program_.map(NNRUN_COPY, {}, y_.along(step), {sum});
  });
  EXPECT_EQ(program_.view().instruction_count, 5U);
  EXPECT_EQ(program_.buffers()[term.buffer].owner, 1);
  EXPECT_EQ(program_.buffers()[sum.buffer].owner, 0);
  EXPECT_EQ(describe(program_.instructions()[2]),
            "multiply f32 1x1: b3[0] <- b0[4i0+i1] 2  # square");
}

TEST_F(Validate, RefusesViewsThatLeaveTheirBufferOrRepeatAResult) {
  const auto copy = [&](const Operand& out, const Operand& in) {
    return [=](Program& program) { program.map(NNRUN_COPY, {1, 8}, out, {in}); };
  };
  expect_refused("leaves its buffer", copy(y_.along(Axis::n), x_.at(1).along(Axis::n)));
  expect_refused("leaves its buffer", copy(y_.at(6).along(Axis::n, -1), x_));
  expect_refused("repeats along n", copy(y_, x_));
  expect_refused("steps along k", copy(y_.along(Axis::n), x_.along(Axis::k)));
  expect_refused("isn't open", copy(y_.along(Axis::n), x_.along(Axis{NNRUN_AXIS_LOOP})));
}

TEST_F(Validate, RefusesWrongSignatures) {
  expect_refused("wrong type", [&](Program& it) { it.map(NNRUN_ADD, {}, y_, {x_, whole_}); });
  expect_refused("missing", [&](Program& it) { it.map(NNRUN_ADD, {}, y_, {x_}); });
  expect_refused("take this type", [&](Program& it) { it.map(NNRUN_TANH, {}, whole_, {whole_}); });
  expect_refused("table is empty", [&](Program& it) { it.gather({}, y_, x_, 0, whole_); });
  expect_refused("block length",
                 [&](Program& it) { it.reduce(NNRUN_ADD, {}, {4, 2, false, y_}, y_, x_); });
  expect_refused("a steps along n",
                 [&](Program& it) { it.matmul({}, {1}, y_, x_.along(Axis::n), x_); });
}

TEST_F(Validate, RefusesMisplacedLoopsAndSums) {
  const auto sum_across = [&](Program& it) { it.reduce(NNRUN_ADD, {}, {3, 1, true}, y_, x_); };
  expect_refused("independent loop",
                 [&](Program& it) { it.loop(3, 0, [&](Axis) { sum_across(it); }); });
  expect_refused("stand last", [&](Program& it) {
    it.loop(3, NNRUN_INDEPENDENT, [&](Axis row) {
      sum_across(it);
      it.iota({}, whole_.along(row), {});
    });
  });
  expect_refused("in a sequential one", [](Program& it) {
    it.loop(2, 0, [&](Axis) { it.loop(2, NNRUN_RANGED, [](Axis) {}); });
  });
  expect_refused("more than one ranged", [](Program& it) {
    for (int loop = 0; loop < 2; ++loop) it.loop(2, NNRUN_RANGED, [](Axis) {});
  });
  expect_refused("loop that owns it", [&](Program& it) {
    it.loop(2, 0,
            [&](Axis step) { it.map(NNRUN_COPY, {}, it.local(Type::f32, 2).along(step), {x_}); });
  });
}

}  // namespace
}  // namespace nnrun
