#include "conformance/rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "ir/listing.hpp"
#include "run/check/points.hpp"

namespace nnrun::conformance {
namespace {

/// Walks a program without computing. A clock ticks at each instruction and iteration, and each
/// element remembers when it was touched; the times tell which iteration did it.
class Tracer {
 public:
  explicit Tracer(const Program& program) : program_(program) {
    for (const nnrun_buffer& buffer : program.buffers()) touches_.emplace_back(buffer.count);
  }

  void run(Range range) {
    range_ = range;
    run_began_ = ++now_;
    walk(0, program_.instructions().size());
  }

 private:
  struct Touches {
    uint32_t written = 0;
    uint32_t read = 0;
    uint32_t read_apart = 0;  ///< By an input that the result may not overlap.
    bool is_undefined = false;
  };
  struct OpenLoop {
    size_t index;
    bool independent;
    uint32_t began;
    uint32_t iteration_began;
  };

  void walk(size_t first, size_t end) {
    for (size_t index = first; index < end; ++index) {
      const nnrun_instruction& it = program_.instructions()[index];
      if (it.opcode == NNRUN_LOOP) {
        loop(index);
        index += it.body;
        continue;
      }
      begin(index);
      read(it, 0);
      read(it, 1);
      if (!has_flag(it, NNRUN_ACROSS)) finish(it);
    }
  }

  void loop(size_t index) {
    const nnrun_instruction& it = program_.instructions()[index];
    const Range range = has_flag(it, NNRUN_RANGED) ? range_ : Range{};
    const uint32_t began = ++now_;
    int64_t& iteration = point_[NNRUN_AXIS_LOOP + loops_.size()];
    loops_.push_back({index, has_flag(it, NNRUN_INDEPENDENT), began, began});
    for (uint64_t step = range.first; step < std::min<uint64_t>(range.end, it.count); ++step) {
      iteration = static_cast<int64_t>(step);
      loops_.back().iteration_began = ++now_;
      walk(index + 1, index + 1 + it.body);
    }
    loops_.pop_back();
    iteration = 0;
    for (size_t inner = index + 1; inner <= index + it.body; ++inner) {
      if (has_flag(program_.instructions()[inner], NNRUN_ACROSS)) finish_across(inner, began);
      inner += program_.instructions()[inner].body;
    }
  }

  void finish_across(size_t index, uint32_t loop_began) {
    const nnrun_instruction& it = program_.instructions()[index];
    begin(index);
    visit(it, it.out, [&](Touches& touches, bool) {
      require(std::max(touches.read, touches.written) < loop_began, "its loop touches its result");
    });
    visit(it, it.in[2], [&](Touches& touches, bool) {
      require(touches.written < loop_began, "its loop writes its start");
    });
    finish(it);
  }

  void begin(size_t index) {
    index_ = index;
    ++now_;
  }

  void read(const nnrun_instruction& it, int input) {
    const nnrun_operand& view = it.in[input];
    if (view.buffer < 0) return;
    const bool may_be_result = (it.opcode == NNRUN_MAP || input == 2) &&
                               view.offset == it.out.offset &&
                               std::ranges::equal(view.stride, it.out.stride);
    const uint32_t born = birth(view.buffer);
    visit(it, view, [&](Touches& touches, bool matters) {
      require(!matters || touches.written >= born, "it reads an element that was never set");
      require(!matters || !touches.is_undefined, "it reads an undefined element");
      require(!is_foreign(touches.written, born), "it reads what another iteration writes");
      // Another iteration's read must not be forgotten: a later write would race with it.
      if (!is_foreign(touches.read, born)) touches.read = now_;
      if (!may_be_result) touches.read_apart = now_;
    });
  }

  void finish(const nnrun_instruction& it) {
    read(it, 2);
    const uint32_t born = birth(it.out.buffer);
    int64_t written = 0;
    visit(it, it.out, [&](Touches& touches, bool matters) {
      require(touches.read_apart != now_, "its result overlaps an input");
      require(!is_foreign(touches.written, born) && !is_foreign(touches.read, born),
              "it writes what another iteration touches");
      written += touches.written == now_ ? 0 : 1;
      touches.written = now_;
      touches.is_undefined = !matters;
    });
    require(written == it.m * it.n, "it writes an element twice");
  }

  /// When the present incarnation of a buffer began.
  uint32_t birth(int32_t index) const {
    const nnrun_buffer& buffer = program_.buffers()[index];
    if (buffer.storage == NNRUN_BOUND) return 0;
    const auto owner =
        std::ranges::find(loops_, static_cast<size_t>(buffer.owner), &OpenLoop::index);
    return owner == loops_.end() ? run_began_ : owner->iteration_began;
  }

  /// Whether `time` lies in another iteration of an independent loop that is still open.
  bool is_foreign(uint32_t time, uint32_t born) const {
    return time >= born && std::ranges::any_of(loops_, [&](const OpenLoop& open) {
             return open.independent && time >= open.began && time < open.iteration_began;
           });
  }

  /// Calls `touch` on each element of a view, and says whether its value matters.
  template <typename Visit>
  void visit(const nnrun_instruction& it, const nnrun_operand& view, Visit touch) {
    if (view.buffer < 0 || it.m == 0 || it.n == 0) return;
    const bool is_term = &view != &it.out && &view != &it.in[2];
    if (is_term && it.k == 0) return;
    const int64_t* stride = view.stride;
    const auto reach = [&](int axis, int64_t count) { return stride[axis] == 0 ? 1 : count; };
    const int64_t first = element_at(view, point_);
    std::vector<Touches>& touches = touches_[view.buffer];
    for (int64_t m = 0; m < reach(NNRUN_AXIS_M, it.m); ++m) {
      const int64_t diagonal = stride[NNRUN_AXIS_M] == 0 ? it.m - 1 : m;
      for (int64_t n = 0; n < reach(NNRUN_AXIS_N, it.n); ++n) {
        for (int64_t k = 0; k < reach(NNRUN_AXIS_K, it.k); ++k) {
          touch(touches[first + m * stride[NNRUN_AXIS_M] + n * stride[NNRUN_AXIS_N] +
                        k * stride[NNRUN_AXIS_K]],
                (n <= diagonal || !is_lower(it)) && (k <= diagonal || it.opcode != NNRUN_SOLVE));
        }
      }
    }
  }

  void require(bool holds, const char* complaint) const {
    if (holds) return;
    throw std::logic_error(fmt::format("instruction {} ({}): {}", index_,
                                       describe(program_.instructions()[index_]), complaint));
  }

  const Program& program_;
  std::vector<std::vector<Touches>> touches_;
  std::vector<OpenLoop> loops_;
  Point point_{};
  Range range_;
  size_t index_ = 0;
  uint32_t now_ = 0;
  uint32_t run_began_ = 0;
};

}  // namespace

std::string broken_rule(const Trial& trial) {
  try {
    Program program = trial.program;
    program.view();
    Tracer tracer(program);
    for (const Range& range : trial.runs) tracer.run(range);
    return {};
  } catch (const std::logic_error& error) {
    return error.what();
  }
}

}  // namespace nnrun::conformance
