#include "runtime/workspace.hpp"

#include <algorithm>

#include "ir/reals.hpp"
#include "runtime/parallel/driven_program.hpp"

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

Share Workspace::share() const { return link_ ? link_->rank().share() : Share{}; }

const Array& Workspace::allocate(const std::string& name, Type type, int64_t count) {
  const Array array{type, device_.allocate(count * size_of(type))};
  return arrays_.insert_or_assign(name, array).first->second;
}

void Workspace::reserve(const NamedProgram& program) {
  for (const auto& [name, first] : program.names()) {
    if (arrays_.contains(name) || streamed_table(name) != nullptr) continue;
    allocate(name, first.element_type(), program.buffers()[first.buffer].count);
  }
}

const HostTable* Workspace::streamed_table(const std::string& name) const {
  return streamed_ && streamed_->tables.contains(name) ? &streamed_->tables.at(name) : nullptr;
}

const Memory& Workspace::memory_for(const NamedProgram& program, const std::string& name) {
  if (!arrays_.contains(name)) {
    const Operand& first = program.names().at(name);
    const Array& array =
        allocate(name, first.element_type(), program.buffers()[first.buffer].count);
    const HostTable* table = streamed_table(name);
    table != nullptr ? table->copy_to(array.memory) : fill_with_zeros(array.memory);
  }
  return arrays_.at(name).memory;
}

Bindings Workspace::bind(const NamedProgram& program) {
  Bindings bindings;
  for (const auto& [name, first] : program.names()) {
    bindings.emplace(first.buffer, memory_for(program, name));
  }
  return bindings;
}

Routine Workspace::make_routine(const NamedProgram& program) {
  NamedProgram for_all = program.for_members(members());
  ExecutionContext context{
      .device = device_, .members = members(), .link = link_, .streamed = streamed_.get()};
  for (const auto& [name, first] : program.names()) {
    if (const HostTable* table = streamed_table(name)) {
      context.sources.emplace(first.buffer, table->source);
    } else {
      context.bindings.emplace(first.buffer, memory_for(for_all, name));
    }
  }
  if (!context.sources.empty() || !program.exchanges().empty())
    return drive(program, std::move(context));
  return Routine(std::bind_front(&Executable::run, device_.prepare(for_all, context.bindings)));
}

Routine Workspace::prepare(const NamedProgram& program) {
  Routine routine = make_routine(program);
  if (!watcher_) return routine;
  return Routine([routine, program, watcher = watcher_](uint64_t first, uint64_t end) {
    watcher(program);
    routine.run(first, end);
  });
}

}  // namespace nnrun
