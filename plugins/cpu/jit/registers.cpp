#include "cpu/jit/registers.hpp"

#include <algorithm>
#include <stdexcept>

namespace nnrun::cpu::jit {

Registers::Registers(const Unrolled& code, int count, Moves& moves)
    : code_(code),
      moves_(moves),
      reads_(code.instances.size()),
      homes_(code.instances.size()),
      holders_(count, none),
      is_pinned_(count) {
  for (size_t turn = code.order.size(); turn-- > 0;) {
    for (const int instance : code.order[turn]) {
      for (const int input : code.instances[instance].in) {
        if (input != none) reads_[input].push_back(turn);
      }
    }
  }
}

int Registers::read(int instance) {
  if (homes_[instance].reg == none) bring(instance, take(instance));
  is_pinned_[homes_[instance].reg] = true;
  return homes_[instance].reg;
}

int Registers::take(int instance) {
  int best = none;
  size_t latest = 0;
  for (int reg = 0; reg < std::ssize(holders_) && latest != SIZE_MAX; ++reg) {
    const size_t needed = holders_[reg] == none ? SIZE_MAX : reads_[holders_[reg]].back();
    if (is_pinned_[reg] || (best != none && needed <= latest)) continue;
    best = reg;
    latest = needed;
  }
  if (best == none) throw std::logic_error("a fused kernel needs more registers than there are");
  if (holders_[best] != none) evict(best);
  is_pinned_[best] = true;
  holders_[best] = instance;
  if (instance != none) homes_[instance].reg = best;
  return best;
}

int Registers::take_from(int instance, int source) {
  int reg = homes_[source].reg;
  if (reg != none && is_last_read(source)) {
    finish_read(source);
    holders_[reg] = instance;
    is_pinned_[reg] = true;
    return homes_[instance].reg = reg;
  }
  reg = take(instance);

  homes_[source].reg != none ? moves_.copy(reg, homes_[source].reg) : bring(source, reg);
  finish_read(source);
  return reg;
}

void Registers::finish_read(int instance) {
  reads_[instance].pop_back();
  if (!reads_[instance].empty()) return;
  const Home home = std::exchange(homes_[instance], {});
  if (home.slot != none) slot_is_free_[home.slot] = true;
  if (home.reg == none) return;
  holders_[home.reg] = none;
  is_pinned_[home.reg] = false;
}

void Registers::next() { is_pinned_.assign(is_pinned_.size(), false); }

void Registers::bring(int instance, int reg) {
  const Instance& it = code_.instances[instance];
  it.is_rematerialized ? moves_.rematerialize(reg, it) : moves_.reload(reg, homes_[instance].slot);
}

void Registers::evict(int reg) {
  Home& home = homes_[holders_[reg]];
  home.reg = none;
  if (home.slot != none || code_.instances[holders_[reg]].is_rematerialized) return;
  home.slot = static_cast<int>(std::ranges::find(slot_is_free_, true) - slot_is_free_.begin());
  slot_is_free_.resize(std::max(slots(), home.slot + 1));
  slot_is_free_[home.slot] = false;
  moves_.spill(home.slot, reg);
}

}  // namespace nnrun::cpu::jit
