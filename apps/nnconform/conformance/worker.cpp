#include "conformance/worker.hpp"

#include <fmt/format.h>

#include <cstring>

#include "base/serialization.hpp"

namespace nnrun::conformance {

Worker::Worker(const Subject& subject, std::span<const Case> cases)
    // An exception that no case catches is a crash, whose message should be seen.
    : child_([&](const Channel& parent) noexcept {
        Examiner examiner(subject, cases,
                          [&](const Finding& finding) { return parent.send(serialized(finding)); });
        while (const auto task = parent.receive())
          examiner.examine(deserialized<std::vector<size_t>>(*task));
      }) {}

void Worker::assign(const std::vector<size_t>& task) const {
  child_.channel().send(serialized(task));  // If it has died, `receive` says so.
}

std::optional<Finding> Worker::receive() const {
  const auto message = child_.channel().receive();
  return message ? std::optional(deserialized<Finding>(*message)) : std::nullopt;
}

std::string Worker::cause_of_death() {
  const auto [signal, status] = child_.wait();
  return signal == 0 ? fmt::format("a crash: the process exited with status {}", status)
                     : fmt::format("a crash: signal {} ({})", signal, strsignal(signal));
}

}  // namespace nnrun::conformance
