#include "cuda/transfers.hpp"

#include <algorithm>
#include <set>

#include "cuda/device.hpp"

namespace nnrun::cuda {
namespace {

using Devices = std::set<Device*>;

Device& device_of(const sdk::Place& place) { return static_cast<Device&>(*place.device); }

CUdeviceptr address_of(const sdk::Place& place) {
  return static_cast<const Memory*>(place.memory)->address() + place.offset;
}

bool stays_in_process(const sdk::Move& move) { return move.from.device && move.to.device; }

Devices devices_of(std::span<const sdk::Move> moves) {
  Devices devices;
  for (const sdk::Move& move : moves) {
    for (const sdk::Place& place : {move.from, move.to}) {
      if (place.device != nullptr) devices.insert(&device_of(place));
    }
  }
  return devices;
}

void on_each_lane(const Devices& devices, const auto& act) {
  for (Device* device : devices) {
    const Device::Current current(*device);
    act(device->lane());
  }
}

/// What any of their lanes does next comes after what all have been given so far.
void align_lanes(const Devices& devices) {
  if (devices.size() < 2) return;
  on_each_lane(devices, [](Lane& lane) { lane.mark(); });
  on_each_lane(devices, [&](Lane& lane) {
    for (Device* other : devices) {
      if (&other->lane() != &lane) lane.follow(other->lane());
    }
  });
}

void copy_to_peer(const sdk::Move& move) {
  const Device::Current current(device_of(move.from));
  device_of(move.from).lane().copy(address_of(move.from), device_of(move.to).lane(),
                                   address_of(move.to), move.bytes);
}

void send_or_receive(const sdk::Move& move) {
  const bool sends = move.from.device != nullptr;
  Device& device = device_of(sends ? move.from : move.to);
  const Device::Current current(device);
  const Lane& lane = device.lane();
  if (sends) {
    lane.communicator().send(address_of(move.from), move.bytes, move.to.rank, lane.stream());
  } else {
    lane.communicator().receive(address_of(move.to), move.bytes, move.from.rank, lane.stream());
  }
}

}  // namespace

void Transfers::upload(sdk::Memory& memory, uint64_t offset, const void* source, uint64_t bytes) {
  static_cast<Memory&>(memory).upload(offset, source, bytes);
}

void Transfers::move(std::span<const sdk::Move> moves) {
  const Devices devices = devices_of(moves);
  on_each_lane(devices, [](Lane& lane) { lane.follow_work(); });
  align_lanes(devices);
  for (const sdk::Move& move : moves) {
    if (stays_in_process(move)) copy_to_peer(move);
  }
  if (!std::ranges::all_of(moves, stays_in_process)) {
    const Device::Current current(**devices.begin());
    Communicator::together([&] {
      for (const sdk::Move& move : moves) {
        if (!stays_in_process(move)) send_or_receive(move);
      }
    });
  }
  // A copy is on its sender's lane, and its receiver joins only its own.
  align_lanes(devices);
}

void Transfers::join(sdk::Device& device) {
  on_each_lane({&static_cast<Device&>(device)}, [](Lane& lane) { lane.lead_work(); });
}

void Transfers::invite(nnrun_invitation& invitation) { invite_processes(invitation); }

void Transfers::connect(sdk::Device& device, const nnrun_invitation& invitation, uint32_t rank,
                        uint32_t count) {
  static_cast<Device&>(device).connect(invitation, rank, count);
}

}  // namespace nnrun::cuda
