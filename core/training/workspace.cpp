#include "training/workspace.hpp"

#include <algorithm>

#include "store/reals.hpp"

namespace nnrun {
namespace {

void fill_with_zeros(const Memory& memory) {
  const std::vector<std::byte> zeros(std::min<uint64_t>(memory.bytes(), 1 << 22));
  for (uint64_t done = 0; done < memory.bytes(); done += zeros.size()) {
    memory.write_bytes({zeros.data(), std::min(zeros.size(), memory.bytes() - done)}, done);
  }
}

}  // namespace

void Array::write(std::span<const double> values, int64_t first) const {
  std::vector<std::byte> bytes(values.size() * size_of(type));
  encode_reals(type, values, bytes.data());
  memory.write_bytes(bytes, first * size_of(type));
}

std::vector<double> Array::read(int64_t first, int64_t count) const {
  std::vector<std::byte> bytes(count * size_of(type));
  memory.read_bytes(bytes, first * size_of(type));
  return decode_reals(type, bytes);
}

int64_t Array::size() const { return static_cast<int64_t>(memory.bytes() / size_of(type)); }

Share Workspace::share() const { return {}; }

const Array& Workspace::allocate(const std::string& name, Type type, int64_t count) {
  const Array array{type, device_.allocate(count * size_of(type))};
  return arrays_.insert_or_assign(name, array).first->second;
}

Bindings Workspace::bind(const NamedProgram& program) {
  Bindings bindings;
  for (const auto& [name, first] : program.names()) {
    if (!arrays_.contains(name)) {
      const int64_t count = program.buffers()[first.buffer].count;
      fill_with_zeros(allocate(name, first.element_type(), count).memory);
    }
    bindings.emplace(first.buffer, arrays_.at(name).memory);
  }
  return bindings;
}

Routine Workspace::prepare(const NamedProgram& program) {
  NamedProgram for_all = program.for_members(members());
  Routine routine(std::bind_front(&Executable::run, device_.prepare(for_all, bind(for_all))));
  if (!watcher_) return routine;
  return Routine([routine, program, watcher = watcher_](uint64_t first, uint64_t end) {
    watcher(program);
    routine.run(first, end);
  });
}

}  // namespace nnrun
