#include "runtime/parallel/link.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include "runtime/transfers.hpp"

namespace nnrun {
namespace {

/// A transfer as one of its two ranks sees it.
struct End {
  const Transfer* transfer = nullptr;  ///< Null for a rank of another process
  std::vector<std::byte>* staged = nullptr;

  nnrun_place place(int64_t rank) const {
    if (transfer == nullptr) return {.rank = static_cast<uint64_t>(rank)};
    return {transfer->memory.device().handle(), transfer->memory.handle(), transfer->offset};
  }
  nnrun_message message(int64_t process) const {
    return {static_cast<uint64_t>(process), staged->data(), transfer->bytes};
  }
};

/// What goes from one rank to another.
struct Traffic {
  bool is_direct = false;
  std::vector<End> sends, receives;
};

std::string first_given(const std::vector<std::string>& texts) {
  const auto given = std::ranges::find_if_not(texts, &std::string::empty);
  return given == texts.end() ? "" : *given;
}

/// Nothing after success, or why the backend can't do it.
std::string refusal(const Device& device, nnrun_status status, const nnrun_error& error) {
  if (status != NNRUN_UNSUPPORTED) {
    device.plugin().check(status, error);
    return "";
  }
  return fmt::format("backend {}: {}", device.plugin().name(),
                     std::string_view(error.message, strnlen(error.message, sizeof(error))));
}

}  // namespace

DeviceLink::DeviceLink(const Rank& rank, Device device)
    : rank_(rank), device_(std::move(device)), table_(transfers_of(device_.plugin())) {
  if (rank.processes().count() > 1) connect();
  watched_ = rank.processes().watch_device(rank.share().rank, device_);
}

void DeviceLink::connect() {
  const std::vector<std::string> backends = rank_.all_gather(device_.plugin().name());
  nnrun_invitation invitation{};
  nnrun_error error{};
  std::string own;
  if (std::ranges::count(backends, backends.front()) != std::ssize(backends)) {
    own = "the processes have different backends";
  } else if (table_ == nullptr) {
    own = fmt::format("backend {} has no transfers of its own", backends.front());
  } else {
    own = refusal(device_, table_->invite(&invitation, &error), error);
  }
  detour_ = first_given(rank_.all_gather(own));
  if (!detour_.empty()) return;

  const std::string first =
      rank_.all_gather(std::string(std::begin(invitation.bytes), std::end(invitation.bytes)))
          .front();
  std::ranges::copy(first, invitation.bytes);
  const auto [rank, count] = rank_.share();
  const nnrun_status status =
      table_->connect(device_.handle(), &invitation, static_cast<uint32_t>(rank),
                      static_cast<uint32_t>(count), &error);
  detour_ = first_given(rank_.all_gather(refusal(device_, status, error)));
  is_connected_ = detour_.empty();
}

bool DeviceLink::is_direct(int64_t peer) const {
  return rank_.process_of(peer) == rank_.processes().index() ? table_ != nullptr : is_connected_;
}

std::string DeviceLink::route() const {
  const auto [rank, count] = rank_.share();
  int64_t direct = 0;
  for (int64_t peer = 0; peer < count; ++peer) direct += peer != rank && is_direct(peer) ? 1 : 0;
  return direct == 0 ? "host" : direct == count - 1 ? "direct" : "mixed";
}

void DeviceLink::begin(std::span<const Transfer> sends, std::span<const Transfer> receives) {
  const auto for_each_staged = [&](Side& side, std::span<const Transfer> transfers, auto act) {
    side.transfers = transfers;
    side.staged.resize(std::max(side.staged.size(), transfers.size()));
    for (size_t index = 0; const Transfer& transfer : transfers) {
      std::vector<std::byte>& staged = side.staged[index++];
      if (is_direct(transfer.peer)) continue;
      staged.resize(std::max<size_t>(staged.size(), transfer.bytes));
      act(transfer, std::span(staged).first(transfer.bytes));
    }
  };
  for (const Transfer& send : sends) bytes_sent_ += send.bytes;
  for_each_staged(in_, receives, [](const Transfer&, std::span<std::byte>) {});
  for_each_staged(out_, sends, [](const Transfer& send, std::span<std::byte> staged) {
    send.memory.read_bytes(staged, send.offset);
  });
  rank_.meet<DeviceLink>(*this, carry);
  for_each_staged(in_, receives, [](const Transfer& receive, std::span<std::byte> staged) {
    receive.memory.write_bytes(staged, receive.offset);
  });
}

void DeviceLink::carry(const std::vector<DeviceLink*>& links) {
  // By sender and receiver, so that two processes list what they have for each other alike.
  std::map<std::pair<int64_t, int64_t>, Traffic> all;
  for (DeviceLink* link : links) {
    const int64_t rank = link->rank_.share().rank;
    for (Side* side : {&link->out_, &link->in_}) {
      const bool sends = side == &link->out_;
      for (size_t index = 0; const Transfer& it : side->transfers) {
        Traffic& traffic = all[sends ? std::pair(rank, it.peer) : std::pair(it.peer, rank)];
        traffic.is_direct = link->is_direct(it.peer);
        (sends ? traffic.sends : traffic.receives).push_back({&it, &side->staged[index++]});
      }
    }
  }

  const DeviceLink& any = *links.front();
  std::vector<nnrun_move> moves;
  std::vector<nnrun_message> sends, receives;
  for (auto& [ranks, traffic] : all) {
    const size_t count = std::max(traffic.sends.size(), traffic.receives.size());
    traffic.sends.resize(count);
    traffic.receives.resize(count);
    for (size_t index = 0; index < count; ++index) {
      const End &from = traffic.sends[index], &to = traffic.receives[index];
      if (traffic.is_direct) {
        const uint64_t bytes = (from.transfer != nullptr ? from : to).transfer->bytes;
        moves.push_back({from.place(ranks.first), to.place(ranks.second), bytes});
      } else if (to.transfer == nullptr) {
        sends.push_back(from.message(any.rank_.process_of(ranks.second)));
      } else if (from.transfer == nullptr) {
        receives.push_back(to.message(any.rank_.process_of(ranks.first)));
      } else {
        std::swap(*from.staged, *to.staged);
      }
    }
  }
  if (!moves.empty()) {
    const ActivityScope scope(any.device_.activity());
    begin_moves(any.device_.plugin(), moves);
  }
  any.rank_.processes().exchange(sends, receives);
}

void DeviceLink::join() const {
  if (table_ != nullptr) join_moves(device_);
}

}  // namespace nnrun
