#include "runtime/parallel/processes.hpp"

namespace nnrun {

std::vector<std::string> Processes::gather(std::string own, uint32_t receivers) const {
  const auto swap_with_all = [&](const auto& message_of) {
    std::vector<nnrun_message> sends, receives;
    for (uint32_t peer = 0; peer < count_; ++peer) {
      if (peer == index_) continue;
      if (peer < receivers) sends.push_back(message_of(peer, index_));
      if (index_ < receivers) receives.push_back(message_of(peer, peer));
    }
    exchange(sends, receives);
  };
  std::vector<uint64_t> sizes(count_, own.size());
  swap_with_all([&](uint32_t peer, uint32_t whose) {
    return nnrun_message{peer, &sizes[whose], sizeof(uint64_t)};
  });
  std::vector<std::string> all(count_);
  all[index_] = std::move(own);
  swap_with_all([&](uint32_t peer, uint32_t whose) {
    all[whose].resize(sizes[whose]);
    return nnrun_message{peer, all[whose].data(), sizes[whose]};
  });
  return all;
}

}  // namespace nnrun
