#include <fmt/core.h>
#include "conformance/suite.hpp"

namespace nnrun::conformance {

void add_abi_cases(Suite& suite) {
  suite.add_check("abi/load", Type::f32, [](const Bench& bench) {
    const Plugin& plugin = bench.device.plugin();
    const DeviceInfo& info = bench.device.info();
    return Result{
        Verdict::passed, "",
        fmt::format("plugin  {} {}, {}\ndevice  {}: {}\ndriver  {}\n", plugin.name(),
                    plugin.version(), plugin.file().string(), info.index, info.name, info.driver)};
  });
}

}  // namespace nnrun::conformance
