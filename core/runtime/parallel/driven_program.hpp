#pragma once

#include <memory>

#include "runtime/parallel/feeder.hpp"
#include "runtime/parallel/link.hpp"
#include "runtime/routine.hpp"

namespace nnrun {

/// Where a program runs.
struct ExecutionContext {
  Device device;
  int64_t members;
  Bindings bindings;  ///< Of its named buffers, except the streamed ones
  std::shared_ptr<DeviceLink> link;
  RowSources sources;
  StreamedData* streamed;
};

/// Cuts a program, written for one member, at its exchanges and between its gathers from streamed
/// tables. The host drives the loops that this opens. Locals that cross a cut become bound.
Routine drive(NamedProgram program, ExecutionContext context);

}  // namespace nnrun
