#include "gpu/codegen/elements/elements.hpp"
#include "gpu/codegen/elements/microkernel.hpp"
#include "gpu/codegen/sums.hpp"

namespace nnrun::gpu {
namespace {

class TiledGemmWriter {
 public:
  TiledGemmWriter(const sdk::Group& group, const sdk::Plan& plan, const Tiling& tiling,
                  const Target& target)
      : group_(group),
        plan_(plan),
        sum_(group.nodes.front()),
        tiling_(tiling),
        tile_(*tiling.tile),
        unrolls_(target.unrolls),
        blocks_(blocks_in_slice(sum_, tiling.slices)),
        steps_in_block_(sdk::divide_up(sum_.block, tile_.depth)),
        slice_(code_.let("slice", tiling.slices == 1 ? 0 : var::thread / tile_.workers())),
        worker_{
            code_.let("worker", tiling.slices == 1 ? var::thread : var::thread % tile_.workers())},
        microkernel_(code_, tile_, scalar_of(sum_.out), worker_.number) {}

  Code write() && {
    locate_tile();
    worker_.stages = code_.let("stages", shared_memory(scalar_of(sum_.out)) +
                                             slice_ * (tiling_.stages * TileStage(tile_).size));
    worker_.first_term = code_.let("first_term", as_index(slice_) * (blocks_ * sum_.block));
    own_steps_ = code_.let("own_steps", count_own_steps());
    // With a level to spare, the array of a tree that registers mustn't hold never has only one.
    pending_ = code_.aligned_array(
        "pending", scalar_of(sum_.out),
        (pending_levels(blocks_) + (tiling_.holds_tree ? 0 : 1)) * microkernel_.count());
    stage_ = code_.variable("stage", 0);
    for (const int input : {0, 1}) loaders_.emplace_back(code_, group_, tiling_, worker_, input);
    fill_first_stages();
    if (unrolls_) prefetch_for_epilogue();
    code_.run(Op::await_copies, {tiling_.stages - 2});
    code_.run(Op::barrier);
    microkernel_.start(worker_.stages);
    const Expr step = code_.variable("step", 0);
    code_.loop("block", {.end = blocks_}, [&](const Expr& block) {
      start_chains(block);
      const Expr end = code_.let("block_end", least((block + 1) * steps_in_block_, tiling_.steps));
      code_.loop_while(step < end, 1, [&] { take_step(step); }, [&] { code_.set(step, step + 1); });
      if (blocks_ > 1) tiling_.holds_tree ? join_in_registers(block) : join_in_memory(block);
    });
    finish();
    return std::move(code_);
  }

 private:
  void locate_tile() {
    const int64_t columns = tile_.columns, rows = tile_.rows;
    const int64_t column_tiles = sdk::divide_up(group_.extents[tiling_.column_axis], columns);
    auto& [first_row, first_column] = worker_.corner;
    if (tiling_.lower) {
      first_column = code_.variable("first_column", var::group % tiling_.tiles * columns);
      first_row = code_.variable("first_row", as_index(0));
      const Expr row = first_row, column = first_column;
      // A row of tiles ends at the diagonal.
      code_.loop_while(column >= least(row + rows, column_tiles * columns), unroll_at_will, [&] {
        const Expr tiles = least((row + (rows + columns - 1)) / columns, column_tiles);
        code_.set(column, column - tiles * columns);
        code_.set(row, row + rows);
      });
    } else {
      first_column = code_.let("first_column", var::group % column_tiles * columns);
      first_row = code_.let("first_row", var::group % tiling_.tiles / column_tiles * rows);
    }
    std::vector<int> batch_axes = moving_axes(group_.extents);
    std::erase(batch_axes, tiling_.row_axis);
    std::erase(batch_axes, tiling_.column_axis);
    locate(code_, var::group / tiling_.tiles, batch_axes, group_.extents);
  }

  /// A slice rests through its steps past the last term.
  bool rests() const { return tiling_.busy_share < 1; }

  Expr count_own_steps() {
    if (!rests()) return tiling_.steps;
    const Expr terms = code_.let(
        "own_terms", greatest(least(sum_.k - worker_.first_term, blocks_ * sum_.block), 0));
    return as_int(terms / sum_.block * steps_in_block_ +
                  (terms % sum_.block + (tile_.depth - 1)) / tile_.depth);
  }

  /// Binds the axes to a place in the tile, moved into the result. Returns whether it is wanted.
  Expr enter_point(const Expr& row, const Expr& column) {
    code_.bind(var::axis(tiling_.row_axis), worker_.corner[0] + row);
    code_.bind(var::axis(tiling_.column_axis), worker_.corner[1] + column);
    std::vector<int> ragged;
    if (group_.extents[tiling_.row_axis] % tile_.rows != 0) ragged.push_back(tiling_.row_axis);
    if (group_.extents[tiling_.column_axis] % tile_.columns != 0)
      ragged.push_back(tiling_.column_axis);
    Expr inside = is_wanted(group_);
    for (const int axis : ragged) inside = inside && var::axis(axis) < group_.extents[axis];
    inside = code_.let("inside", inside);
    for (const int axis : ragged)
      code_.bind(var::axis(axis), guarded(var::axis(axis), group_.extents[axis] - 1));
    return inside;
  }

  void copy_tiles(const Expr& step, const Expr& stage) {
    code_.when(step < own_steps_, [&] {
      for (TileLoader& loader : loaders_) loader.copy(step, stage);
    });
    code_.run(Op::end_copies);
  }
  void fetch(const Expr& step) {
    for (TileLoader& loader : loaders_) loader.fetch(step);
  }
  void deposit() {
    for (TileLoader& loader : loaders_) loader.deposit(stage_);
  }

  void fill_first_stages() {
    if (tiling_.is_copied()) {
      return code_.loop("step", {.end = tiling_.stages - 1},
                        [&](const Expr& step) { copy_tiles(step, step); });
    }
    code_.unrolled("step", std::min<int64_t>(2, tiling_.steps), [&](const Expr& step) {
      fetch(step);
      code_.when(step == 0, [&] { deposit(); });
    });
  }

  /// What the epilogue reads is called into the L2 cache now, a sector at a time.
  void prefetch_for_epilogue() {
    const Code hints = write_epilogue(group_, plan_).hints;
    if (hints.statements().empty()) return;
    const Range sectors{var::thread * 8, tile_.rows * tile_.columns, tiling_.threads * 8,
                        unroll_at_will};
    code_.loop("place", sectors, [&](const Expr& place) {
      code_.when(enter_point(place / tile_.columns, place % tile_.columns), hints);
    });
  }

  void for_each_chain(const Code::Turn& turn) {
    code_.unrolled("chain", microkernel_.count(), turn);
  }
  Expr chain_at(const Expr& chain) const { return microkernel_.chains()[chain]; }

  void start_chains(const Expr& block) {
    const Expr exists =
        code_.let("block_exists", tiling_.slices == 1 ||
                                      worker_.first_term + as_index(block) * sum_.block < sum_.k);
    for_each_chain([&](const Expr& chain) {
      Expr continued;
      if (sum_.has(NNRUN_CONTINUE)) {
        const Expr row = chain / tile_.own_columns;
        const Expr inside = enter_point(
            row / tile_.row_run() * microkernel_.rows_in_pass() + microkernel_.row_in_pass(row),
            microkernel_.column_in_tile(chain % tile_.own_columns ^ microkernel_.swap()));
        continued = select(inside, element(sum_.in[2]), 0);
      }
      code_.set(chain_at(chain), select(exists, chain_start(sum_, continued), nothing_of(sum_)));
    });
  }

  void take_step(const Expr& step) {
    const int last = tiling_.stages - 1;
    if (tiling_.is_copied()) {
      const Expr later = code_.let("later", step + last);
      copy_tiles(later, code_.let("free_stage", select(stage_ == 0, last, stage_ - 1)));
    }
    const Expr works = code_.let("works", !rests() || step < own_steps_);
    code_.when(works, [&] { microkernel_.begin_step(unrolls_ ? tile_.depth : 1); });
    const Expr move = code_.let("move", select(stage_ == last, -last, 1));
    code_.set(stage_, stage_ + move);
    microkernel_.move_by(move);
    if (tiling_.is_copied()) {
      code_.run(Op::await_copies, {last - 1});
    } else {
      code_.when(step + 1 < own_steps_, [&] { deposit(); });
      // In front of the barrier, where no compiler can put it off until the values are needed.
      const Expr later = code_.let("later", step + 2);
      code_.when(later < own_steps_, [&] { fetch(later); });
    }
    code_.run(Op::barrier);
    code_.when(works, [&] { microkernel_.end_step(); });
  }

  void take_up(const std::function<Expr(const Expr& chain)>& pending) {
    for_each_chain([&](const Expr& it) { code_.set(chain_at(it), pending(it) + chain_at(it)); });
  }
  void put_aside(const std::function<Expr(const Expr& chain)>& pending) {
    for_each_chain([&](const Expr& it) { code_.set(pending(it), chain_at(it)); });
  }

  /// As `carry_block` does, but with levels that the compiler knows.
  void join_in_registers(const Expr& block) {
    const Expr goes_on = code_.variable("goes_on", true);
    code_.unrolled("level", pending_levels(blocks_), [&](const Expr& level) {
      const auto pending = [&](const Expr& it) {
        return pending_[level * microkernel_.count() + it];
      };
      const auto stop = [&] {
        put_aside(pending);
        code_.set(goes_on, false);
      };
      code_.when(goes_on, [&] {
        code_.when(
            block >> level & 1, [&] { take_up(pending); },
            [&] { code_.when(block < blocks_ - 1, stop); });
      });
    });
  }

  void join_in_memory(const Expr& block) {
    const int64_t chains = microkernel_.count();
    // In shared memory, neighbouring threads have neighbouring runs of 16 bytes.
    const int64_t run = std::min(16 / bytes_of(sum_.out), chains);
    const Expr tree =
        tiling_.shared_tree
            ? code_.let("tree",
                        shared_memory(pending_.scalar(), *tiling_.shared_tree) + var::thread * run)
            : pending_;
    const auto at = [&](const Expr& level) {
      return [&, level](const Expr& chain) {
        return tiling_.shared_tree
                   ? tree[(level * chains + chain / run * run) * tiling_.threads + chain % run]
                   : (tree + level * chains)[chain];
      };
    };
    // A compiler that tries to hold these too runs short of registers, and then schedules the
    // microkernel badly. It can't without knowing the level.
    carry_block(
        code_, block, blocks_, call(Op::kept, {0}), 1,
        [&](const Expr& level) { take_up(at(level)); },
        [&](const Expr& level) { put_aside(at(level)); });
  }

  /// The results pass through shared memory, a run of rows at a time, so that the fused
  /// instructions stand in the code once and neighbouring threads touch neighbouring elements.
  void finish() {
    const Lanes lanes{cost::lanes_for(tile_.pass(), tiling_.threads,
                                      most_lanes(group_, plan_, tiling_.column_axis)),
                      tiling_.column_axis};
    const int together =
        std::clamp(tile_.pass() / tiling_.threads / lanes.count, 1,
                   unrolls_ ? std::min(4, cost::points_in_flight / lanes.count) : 1);
    code_.run(Op::barrier);
    const Expr results = code_.let("results", shared_memory(scalar_of(sum_.out)));
    code_.loop("pass", {.end = tile_.own_rows / tile_.row_run()}, [&](const Expr& pass) {
      for_each_chain([&](const Expr& chain) {
        const Expr row = code_.let("row", chain / tile_.own_columns);
        const Expr place = slice_ * tile_.pass() + microkernel_.row_in_pass(row) * tile_.columns +
                           microkernel_.column_in_tile(chain % tile_.own_columns);
        code_.when(row / tile_.row_run() == pass,
                   [&] { code_.set(results[place], chain_at(chain)); });
      });
      // A continued sum's result may overwrite the start that another thread read.
      code_.run(Op::full_barrier, {tiling_.threads});
      const Range runs{var::thread, tile_.pass() / lanes.count, tiling_.threads * together};
      code_.loop("first_run", runs,
                 [&](const Expr& first) { finish_runs(results, pass, first, together, lanes); });
      code_.run(Op::barrier);
    });
  }

  /// Reads for several runs of places before it writes for any.
  void finish_runs(const Expr& results, const Expr& pass, const Expr& first, int together,
                   const Lanes& lanes) {
    const int swap = microkernel_.swap();
    const auto at_run = [&](int number, const std::function<Code(const Expr& place)>& work) {
      code_.scope([&] {
        const Expr place = code_.let("place", (first + number * tiling_.threads) * lanes.count);
        const Expr inside = enter_point(pass * microkernel_.rows_in_pass() + place / tile_.columns,
                                        place % tile_.columns ^ (lanes.count == 1 ? swap : 0));
        code_.when(inside, work(place));
      });
    };
    std::vector<Epilogue> epilogues;
    for (int number = 0; number < together; ++number) {
      const Epilogue& epilogue = epilogues.emplace_back(write_epilogue(group_, plan_, lanes));
      code_ += epilogue.declarations;
      at_run(number, [&](const Expr&) { return epilogue.loads; });
    }
    for (int number = 0; const Epilogue& epilogue : epilogues) {
      at_run(number++, [&](const Expr& place) {
        Code sum;
        const Expr own = lanes.count == 1 ? place : place + (var::lane ^ swap);
        sum.bind(epilogue.sum, join_slices(sum, sum_, tiling_.slices, results, own, tile_.pass()));
        return lanes.each(sum + epilogue.finish) + epilogue.stores;
      });
    }
  }

  const sdk::Group& group_;
  const sdk::Plan& plan_;
  const Node& sum_;
  const Tiling& tiling_;
  const Tile& tile_;
  bool unrolls_;
  int64_t blocks_, steps_in_block_;
  Code code_;
  Expr slice_;
  TileWorker worker_;
  Microkernel microkernel_;
  std::vector<TileLoader> loaders_;
  Expr own_steps_, stage_, pending_;
};

}  // namespace

Code write_tiled_gemm(const sdk::Group& group, const sdk::Plan& plan, const Tiling& tiling,
                      const Target& target) {
  return TiledGemmWriter(group, plan, tiling, target).write();
}

}  // namespace nnrun::gpu
