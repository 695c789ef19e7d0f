#pragma once

#include "gpu/target.hpp"
#include "sdk/plan.hpp"

// The model by which the passes choose between ways of running the same work. Times are cycles of a
// compute unit, fitted to an H100. It issues four instructions of one warp each in a cycle, and one
// of them may be a load that touches a line of 128 bytes.
namespace nnrun::gpu::cost {

inline constexpr int warp = 32;
inline constexpr double memory_latency = 700;
inline constexpr double launch = 3000;

struct Time {
  double of_work_group = 0;
  double of_kernel = 0;

  /// A long work-group is held up by those of other groups that come to its unit.
  double among_others() const { return of_kernel + 0.2 * of_work_group; }
};

/// A work-group keeps its unit `busy`, and waits for `latency`, in which others may use the unit.
struct Work {
  double busy = 0;
  double latency = 0;

  /// With no barrier between the two, they wait at the same time.
  void add_beside(const Work& other) {
    busy += other.busy;
    latency = std::max(latency, other.latency);
  }
};

/// A unit holds `resident` of the work-groups at once.
Time time_of(const Work& work, int64_t work_groups, int resident, const Target& target);
/// Of taking a work-group's `points` through a group of so many `nodes`, apart from its sum.
Work epilogue_work(int64_t points, int64_t nodes, int threads);
/// To start the work-groups of a map.
double dispatch_time(int64_t points, const Target& target);
/// The device as one of a wave's groups sees it: with its share of the compute units.
Target share_of(const sdk::Group& group, const sdk::Stage& wave, Target target);

/// The lines that a warp of neighbouring points touches in one load.
double lines_touched(const sdk::Operand& term, const sdk::Extents& extents);

/// What a thread waits for memory in a chain that reads its terms from there.
double chain_latency(int64_t terms);
/// To move bytes to or from global memory.
double traffic_time(double bytes, const Target& target);
/// Of one node for all `rows`, in a launch that it shares with about one other.
double launched_time(const sdk::Node& node, int64_t rows, const Target& target);
/// Of a sequential loop for all `rows`, with launches at each step.
double launched_loop_time(const sdk::Node& loop, int64_t rows, const Target& target);
/// Of the same in a row kernel; infinite if that can't take it.
double row_loop_time(const sdk::Node& loop, int64_t rows, const Target& target);

/// For `workers` threads of a work-group that each run `chains` of `terms`, and read `quads` from
/// shared memory for every four terms. A quad that no neighbour shares counts twice. Loads that are
/// narrower take so many `further_loads`.
double chains_time(int64_t workers, int64_t terms, int chains, int quads, int further_loads,
                   int64_t element_bytes);
/// For a work-group whose threads each take a point through `maps` between two barriers.
double maps_time(int64_t points, int64_t maps);
/// For each of `work_groups` to read `bytes` from the L2 cache.
double streaming_time(int64_t bytes, int64_t work_groups, const Target& target);

/// The length to give lines of `count` elements. Copies of long ones are fast only if each starts
/// with a cache line and with the first bank of shared memory.
int64_t aligned_line(int64_t count);
/// What it costs more to read so many bytes of weights whose lines aren't aligned.
double misalignment_time(int64_t bytes, bool in_quads);

/// Weights that pass through a ring of `stages` in shared memory.
struct Stream {
  int64_t bytes, turns;
  int stages;
  bool is_by_element, has_padded_lines;
};

/// For each of `work_groups` to take its stream through, with `work` on it in all.
double pipeline_time(double work, const Stream& stream, int64_t work_groups, const Target& target);
/// For a work-group to take all of a group's points through it, a point to a thread.
Work points_work(const sdk::Group& group, int threads, bool reads_global);
/// Of a row kernel over nodes that hold no loop.
double row_kernel_time(const std::vector<sdk::Node>& nodes, int64_t rows, const Target& target);
/// For work-groups to pass values through the L2 cache, of which each reads `bytes`.
double exchange_time(int64_t bytes);
/// What each of a work-group's threads has for values that it reads long before it needs them.
int64_t spare_registers(int threads);

// The choices below are break-even points that were measured, where no time is modelled yet.

/// The most registers in which a row kernel's thread holds its part of one value.
inline constexpr int most_slots = 4;
/// How many iterations ahead a loop calls a line into the L2 cache.
inline constexpr int prefetch_distance = 12;

/// Whether a node is faster in a row kernel than as a launch over all `rows`. `in_loop` says that a
/// sequential loop lies between.
bool suits_row_kernel(const sdk::Node& node, int64_t rows, bool in_loop, const Target& target);

/// Whether a recurrence's products are so few that a row kernel's thread is through all of its
/// unit's before a scan has passed them to workers and back.
bool suits_one_thread_for_all_gates(const sdk::Node& loop);
/// Whether a sum's chain takes longer than a launch.
bool is_long_chain(const sdk::Node& sum);

/// The points for which a row tile's thread reads before it waits for any.
inline constexpr int points_in_flight = 8;
/// Whether a row tile should stream a product's weights, and not take its results one by one.
bool suits_streaming(const sdk::Node& product);
/// Whether it gains by a copy of them, though their lines are whole quads already.
bool suits_cache_lines(const sdk::Node& product);
/// Whether a row tile should keep so many constant elements in shared memory from its start.
bool suits_preloading(int64_t count);

/// Whether a library's GEMM beats one of our own that has its epilogue fused in.
bool suits_library(double products);
/// Whether a sum over so many bytes is bound by memory, and should stage its terms.
bool suits_staging(const sdk::Node& sum, int64_t bytes, const Target& target);
/// Whether a kernel whose longest work-group takes so long should start before the one in front
/// ends.
bool suits_early_start(double duration);
/// How many neighbours of a work-group's `points` each of its threads should take at once.
int lanes_for(int64_t points, int threads, int most);
/// The points that a thread of a map takes.
int points_of_thread(int64_t points, const Target& target);

}  // namespace nnrun::gpu::cost
