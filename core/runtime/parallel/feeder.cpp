#include "runtime/parallel/feeder.hpp"

#include <algorithm>
#include <ranges>
#include <stdexcept>

#include "runtime/transfers.hpp"

namespace nnrun {
namespace {

/// Less isn't worth a thread.
constexpr size_t fewest_bytes_aside = 1 << 18;

/// Whether a gather takes neighbouring columns of each row, and not one column of several rows.
bool takes_columns(const nnrun_instruction& gather) {
  return gather.in[0].stride[NNRUN_AXIS_N] != 0;
}

/// Numbers the rows that a gather takes in all iterations of the loops around it in a passage.
/// The offset of the result is how many there are.
Operand number_rows(const nnrun_instruction& gather, size_t depth, std::span<const int64_t> loops) {
  Operand slots;
  int64_t count = 1;
  const auto add_axis = [&](size_t axis, int64_t extent) {
    slots.stride[axis] = extent == 1 ? 0 : count;
    count *= extent;
  };
  if (!takes_columns(gather)) add_axis(NNRUN_AXIS_N, gather.n);
  add_axis(NNRUN_AXIS_M, gather.m);
  for (size_t loop = loops.size(); loop-- > 0;) {
    add_axis(NNRUN_AXIS_LOOP + depth + loop, loops[loop]);
  }
  return slots.at(count);
}

/// `first` with these strides, each times `factor`.
Operand with_strides(Operand first, const Operand& slots, int64_t factor) {
  for (int axis = 0; axis < NNRUN_AXIS_COUNT; ++axis)
    first.stride[axis] = slots.stride[axis] * factor;
  return first;
}

/// Keeps what `result` depends on, in locals of its own. Returns the other buffers that it reads.
std::set<int32_t> keep_only(Program& program, int32_t result) {
  std::set<int32_t> needed{result}, written, inputs;
  for (size_t known = 0; known != needed.size();) {
    known = needed.size();
    for (const nnrun_instruction& it : std::views::reverse(program.instructions())) {
      if (!needed.contains(it.out.buffer)) continue;
      for (const nnrun_operand& input : it.in) {
        if (input.buffer >= 0) needed.insert(input.buffer);
      }
    }
  }
  const auto keep = [&](const nnrun_instruction& it, std::span<const int64_t>) -> Instructions {
    if (!needed.contains(it.out.buffer)) return {};
    for (const nnrun_operand& input : it.in) {
      if (input.buffer >= 0 && !written.contains(input.buffer)) inputs.insert(input.buffer);
    }
    if (inputs.contains(it.out.buffer)) throw std::logic_error("an index is carried by a loop");
    written.insert(it.out.buffer);
    if (it.out.buffer != result) program.buffers()[it.out.buffer].storage = NNRUN_LOCAL;
    return {it};
  };
  program.instructions() = rewritten(program.instructions(), keep);
  return inputs;
}

Memory staging(const Device& device, StreamedData& data, const std::string& name, uint64_t bytes) {
  const auto known = data.staging.find(name);
  if (known != data.staging.end() && known->second.bytes() >= bytes) return known->second;
  return data.staging.insert_or_assign(name, device.allocate(bytes)).first->second;
}

}  // namespace

Feeder::Feeder(const Device& device, int64_t members, Passage& passage, const RowSources& sources,
               StreamedData& data)
    : device_(device), members_(members) {
  const size_t depth = passage.loops.size();
  const auto is_streamed = [&](const nnrun_instruction& it) {
    return sources.contains(it.in[0].buffer);
  };

  Passage listing = passage;
  const Operand indices = listing.program.bound(Type::i32, 0);
  const auto list = [&](nnrun_instruction it, std::span<const int64_t> loops) -> Instructions {
    if (!is_streamed(it)) return {it};
    const Operand slots = number_rows(it, depth, loops);
    const Operand out = with_strides(indices.at(index_count_), slots, 1);
    index_count_ += slots.offset;
    if (takes_columns(it)) it.n = 1;
    return {map_like(it, NNRUN_COPY, out, it.in[1])};
  };
  listing.program.instructions() = rewritten(listing.program.instructions(), list);
  listing.program.buffers()[indices.buffer].count = index_count_;
  indices_ = device.allocate(members * index_count_ * sizeof(int32_t));
  listing.bindings.emplace(indices.buffer, *indices_);
  inputs_ = keep_only(listing.program, indices.buffer);
  listing_.emplace(device, members, std::move(listing));

  const auto read = [&](const nnrun_instruction& it, std::span<const int64_t> loops) {
    if (!is_streamed(it)) return Instructions{it};
    return Instructions{
        take_over(it, number_rows(it, depth, loops), passage, sources.at(it.in[0].buffer), data)};
  };
  passage.program.instructions() = rewritten(passage.program.instructions(), read);
  prepare_unloading();
}

nnrun_instruction Feeder::take_over(const nnrun_instruction& gather, const Operand& slots,
                                    Passage& passage, const RowSource& source, StreamedData& data) {
  const Operand table(gather.in[0]);
  const int64_t width = table.stride[NNRUN_AXIS_K], rows = slots.offset;
  if (gather.opcode != NNRUN_GATHER || table.offset >= width) {
    throw std::logic_error("a streamed table is read other than by its rows");
  }
  const uint64_t bytes = members_ * rows * width * nnrun_type_size(table.type);
  const std::string number = std::to_string(loads_.size());
  loads_.push_back(
      {.source = source,
       .type = table.element_type(),
       .table_rows = gather.k,
       .width = width,
       .first_index = loads_.empty() ? 0 : loads_.back().first_index + loads_.back().rows,
       .rows = rows,
       .inbox = staging(device_, data, "inbox " + number, bytes),
       .stage = staging(device_, data, "stage " + number, bytes)});
  const Operand stage = passage.bind(table.element_type(), rows * width, loads_.back().stage);
  const Operand row = with_strides(stage.at(table.offset), slots, width);
  return map_like(gather, NNRUN_COPY, gather.out, takes_columns(gather) ? row.along(Axis::n) : row);
}

/// Rows arrive in an inbox, because the passage may still be reading the last ones.
void Feeder::prepare_unloading() {
  Passage passage;
  passage.program.set_label("streamed rows");
  for (const Load& load : loads_) {
    const auto rows_in = [&](const Memory& memory) {
      const Operand first = passage.bind(load.type, load.rows * load.width, memory);
      return first.along(Axis::m, load.width).along(Axis::n);
    };
    const Operand stage = rows_in(load.stage);
    passage.program.map(NNRUN_COPY, {load.rows, load.width}, stage, {rows_in(load.inbox)});
  }
  unloading_.emplace(device_, members_, std::move(passage));
}

void Feeder::order(const Position& position) {
  listing_->run(position);
  size_t bytes = 0;
  for (Load& load : loads_) {
    const size_t size = nnrun_type_size(static_cast<uint32_t>(load.type));
    load.bytes.resize(members_ * load.rows * load.width * size);
    bytes += load.bytes.size();
  }
  collected_ = std::async(bytes < fewest_bytes_aside ? std::launch::deferred
                                                     : std::launch::async | std::launch::deferred,
                          &Feeder::collect, this, indices_->read<int32_t>());
}

void Feeder::collect(std::vector<int32_t> indices) {
  for (Load& load : loads_) {
    const auto last = static_cast<int32_t>(load.table_rows - 1);
    for (int64_t member = 0; member < members_; ++member) {
      const std::span rows =
          std::span(indices).subspan(member * index_count_ + load.first_index, load.rows);
      for (int32_t& row : rows) row = std::clamp(row, 0, last);
      load.source(rows, load.bytes.data() + load.bytes.size() / members_ * member);
    }
  }
}

void Feeder::deliver() {
  collected_.get();
  for (const Load& load : loads_) upload(load.inbox, load.bytes);
  unloading_->run({});
}

}  // namespace nnrun
