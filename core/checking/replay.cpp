#include "checking/replay.hpp"

#include <algorithm>
#include <cstring>

#include "store/reals.hpp"
#include "training/rows.hpp"

namespace nnrun::checking {
namespace {

Elements contents_of(const Array& array) {
  Elements elements(array.type, array.size());
  array.memory.read_bytes(elements.bytes());
  return elements;
}

}  // namespace

std::optional<Mismatch> first_mismatch(const Elements& expected, const Elements& actual) {
  const size_t bytes = expected.bytes().size();
  if (bytes == 0 || std::memcmp(expected.bytes().data(), actual.bytes().data(), bytes) == 0) {
    return std::nullopt;
  }
  for (int64_t index = 0; index < expected.count(); ++index) {
    if (!expected[index].same_as(actual[index])) {
      return Mismatch{index, expected[index], actual[index]};
    }
  }
  return std::nullopt;
}

Replay::Replay(const Plan& plan, const Device& device)
    : workspace_(load_workspace(plan, device)), trainer_(plan, workspace_), start_(state()) {}

void Replay::restart(std::span<const Probe> probes) {
  if (steps_run_ == 0 && probes.empty() && observed_.empty()) return;
  prepared_anew_.reset();
  observed_.clear();
  set_state(start_);
  steps_run_ = 0;

  Program probed = program();
  Bindings bindings = workspace_.bind(program());
  for (const int32_t index : insert_probes(probed, probes)) {
    const nnrun_buffer& buffer = probed.buffers()[index];
    const auto type = static_cast<Type>(buffer.type);
    observed_.push_back({type, device().allocate(buffer.count * size_of(type))});
    // So that an element that the device never writes is the same every time.
    observed_.back().memory.write(Elements(type, buffer.count).bytes());
    bindings.emplace(index, observed_.back().memory);
  }
  prepared_anew_ = device().prepare(probed, bindings);
}

void Replay::run_until(int64_t steps) {
  while (steps_run_ < steps) {
    const int64_t first = steps_run_ % steps_per_epoch();
    const int64_t end = std::min(steps_per_epoch(), first + steps - steps_run_);
    if (first == 0) trainer_.begin_epoch(steps_run_ / steps_per_epoch());
    prepared_anew_ ? prepared_anew_->run(first, end) : trainer_.run_steps(first, end);
    steps_run_ += end - first;
  }
}

State Replay::state() const {
  State arrays;
  for (const auto& [name, first] : program().names()) {
    const auto writes_it = [buffer = first.buffer](const nnrun_instruction& it) {
      return it.out.buffer == buffer;
    };
    if (std::ranges::any_of(program().instructions(), writes_it)) {
      arrays[name] = contents_of(workspace_[name]);
    }
  }
  return arrays;
}

void Replay::set_state(const State& state) {
  for (const auto& [name, elements] : state) workspace_[name].memory.write(elements.bytes());
}

Elements Replay::observed(size_t probe) const { return contents_of(observed_[probe]); }

}  // namespace nnrun::checking
