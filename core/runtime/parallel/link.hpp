#pragma once

#include <span>
#include <string>
#include <vector>

#include "nnrun/transfers.h"
#include "runtime/device.hpp"
#include "runtime/parallel/rank.hpp"

namespace nnrun {

/// Bytes of a device's memory that go to another rank, or come from one.
struct Transfer {
  int64_t peer;
  Memory memory;
  uint64_t offset;
  uint64_t bytes;
};

/// A device's way to those of the other ranks: the backend's own where it has one, and else through
/// the host. All ranks make their links, and call `begin`, together.
class DeviceLink {
 public:
  DeviceLink(const Rank& rank, Device device);

  const Rank& rank() const { return rank_; }
  /// The sends to a peer match its receives from this rank, in their order. None is empty.
  void begin(std::span<const Transfer> sends, std::span<const Transfer> receives);
  /// The device's later work comes after all transfers that have begun.
  void join() const;

  /// "direct", "host", or "mixed" if it differs between the peers.
  std::string route() const;
  /// Why bytes between processes pass through the host; empty if they don't.
  const std::string& detour() const { return detour_; }
  uint64_t bytes_sent() const { return bytes_sent_; }
  /// Whether any routine prepared so far gave this device a share of a sum.
  bool has_work() const { return has_work_; }
  void note_work() { has_work_ = true; }

 private:
  /// The transfers of one direction, with room on the host for those that aren't direct.
  struct Side {
    std::span<const Transfer> transfers;
    std::vector<std::vector<std::byte>> staged;
  };

  void connect();
  bool is_direct(int64_t peer) const;
  /// One rank does this for all of its process.
  static void carry(const std::vector<DeviceLink*>& links);

  Rank rank_;
  Device device_;
  const nnrun_transfers* table_;
  bool is_connected_ = false;
  std::string detour_;
  Side out_, in_;
  uint64_t bytes_sent_ = 0;
  bool has_work_ = false;
  std::shared_ptr<void> watched_;
};

}  // namespace nnrun
