#include "runtime/transfers.hpp"

#include "base/error.hpp"

namespace nnrun {
namespace {

template <typename Function, typename... Args>
void call_transfers(const Plugin& plugin, Function nnrun_transfers::* function, Args... args) {
  nnrun_error error;
  error.message[0] = '\0';
  plugin.check((transfers_of(plugin)->*function)(args..., &error), error);
}

}  // namespace

const nnrun_transfers* transfers_of(const Plugin& plugin) {
  const auto* table =
      static_cast<const nnrun_transfers*>(plugin.table().extension(NNRUN_TRANSFERS_NAME));
  if (table != nullptr && (table->size < sizeof(*table) || !table->upload || !table->move ||
                           !table->join || !table->invite || !table->connect)) {
    throw SystemError("backend {}: its table of transfers is incomplete", plugin.name());
  }
  return table;
}

void upload(const Memory& memory, std::span<const std::byte> source) {
  const Device& device = memory.device();
  if (transfers_of(device.plugin()) == nullptr) return memory.write_bytes(source);
  const ActivityScope scope(device.activity());
  call_transfers(device.plugin(), &nnrun_transfers::upload, device.handle(), memory.handle(),
                 uint64_t{0}, source.data(), source.size());
}

void begin_moves(const Plugin& plugin, std::span<const nnrun_move> moves) {
  call_transfers(plugin, &nnrun_transfers::move, moves.data(), static_cast<uint32_t>(moves.size()));
}

void join_moves(const Device& device) {
  const ActivityScope scope(device.activity());
  call_transfers(device.plugin(), &nnrun_transfers::join, device.handle());
}

}  // namespace nnrun
