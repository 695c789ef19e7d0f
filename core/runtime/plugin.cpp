#include "runtime/plugin.hpp"

#include <boost/dll/shared_library.hpp>
#include <cstring>

#include "base/error.hpp"
#include "base/float_environment.hpp"
#include "runtime/discovery.hpp"

namespace nnrun {
namespace {

/// A plugin may have left the terminator out.
template <size_t Size>
std::string text_of(const char (&field)[Size]) {
  return {field, strnlen(field, Size)};
}

/// What is wrong with a table, or nothing.
std::string fault_of(const nnrun_plugin* table) {
  if (table == nullptr) return NNRUN_ENTRY_NAME " returned null";
  if (table->abi_major != NNRUN_ABI_MAJOR) {
    return fmt::format("it has ABI version {}.{}, and this nnrun takes {}.x", table->abi_major,
                       table->abi_minor, NNRUN_ABI_MAJOR);
  }
  constexpr size_t first_size = offsetof(nnrun_plugin, extension) + sizeof(table->extension);
  if (table->size < first_size) {
    return fmt::format("its table has {} bytes, and ABI 1 needs {}", table->size, first_size);
  }
#define NNRUN_REQUIRE(field) \
  if (table->field == nullptr) return "its table lacks `" #field "`"
  NNRUN_REQUIRE(name);
  NNRUN_REQUIRE(version);
  NNRUN_REQUIRE(count_devices);
  NNRUN_REQUIRE(describe);
  NNRUN_REQUIRE(open);
  NNRUN_REQUIRE(close);
  NNRUN_REQUIRE(allocate);
  NNRUN_REQUIRE(release);
  NNRUN_REQUIRE(write);
  NNRUN_REQUIRE(read);
  NNRUN_REQUIRE(prepare);
  NNRUN_REQUIRE(discard);
  NNRUN_REQUIRE(run);
  NNRUN_REQUIRE(finish);
  NNRUN_REQUIRE(extension);
#undef NNRUN_REQUIRE
  return {};
}

}  // namespace

EntryPoint load_entry(const std::filesystem::path& file, const char* name) try {
  namespace dll = boost::dll;
  // Merely loading a library that was built with fast math makes this thread flush subnormals.
  const DefaultFloatEnvironment environment;
  // Never unloaded, not even at exit: TBB and GPU drivers crash at that.
  const dll::shared_library library(file, dll::load_mode::type(RTLD_NOW | RTLD_NODELETE));
  if (library.has(name)) return library.get<std::remove_pointer_t<EntryPoint>>(name);
  throw SystemError("{}: not an nnrun plugin: it doesn't export {}", file.string(), name);
} catch (const std::system_error& error) {
  const std::string_view text = error.what(), marker = "dlerror system message: ";
  const size_t first = text.find(marker), end = text.rfind("):");
  const bool wrapped = first != text.npos && end != text.npos && end > first;
  throw SystemError("{}: can't be loaded: {}", file.string(),
                    wrapped ? text.substr(first, end - first).substr(marker.size()) : text);
}

Plugin Plugin::load(const std::filesystem::path& file) {
  const std::filesystem::path absolute = std::filesystem::absolute(file).lexically_normal();
  const auto* table = static_cast<const nnrun_plugin*>(load_entry(absolute, NNRUN_ENTRY_NAME)());
  if (const std::string fault = fault_of(table); !fault.empty()) {
    throw SystemError("{}: refused: {}", absolute.string(), fault);
  }
  return {table, absolute};
}

std::vector<DeviceInfo> Plugin::devices() const {
  const DefaultFloatEnvironment environment;
  nnrun_error error{};
  uint32_t count = 0;
  check(table_->count_devices(&count, &error), error);
  if (count == 0) throw SystemError("backend {}: it found no device", name());
  std::vector<DeviceInfo> devices;
  for (uint32_t index = 0; index < count; ++index) {
    nnrun_device_info info{.size = sizeof(info)};
    check(table_->describe(index, &info, &error), error);
    devices.push_back({index, info.kind, info.types, info.memory_bytes, text_of(info.name),
                       text_of(info.driver)});
    for (int type = 0; type < NNRUN_TYPE_COUNT; ++type) {
      devices.back().inexact[type] = text_of(info.inexact[type]);
    }
    if (monitor() != nullptr && monitor()->check_device(index, &error) == NNRUN_UNSUPPORTED) {
      devices.back().unusable = text_of(error.message);
    }
  }
  return devices;
}

const nnrun_monitor* Plugin::monitor() const {
  const auto* table = static_cast<const nnrun_monitor*>(table_->extension(NNRUN_MONITOR_NAME));
  if (table != nullptr && (table->size < sizeof(*table) || !table->check_device ||
                           !table->free_memory || !table->poll)) {
    throw SystemError("backend {}: its monitor's table is incomplete", name());
  }
  return table;
}

void Plugin::check(nnrun_status status, const nnrun_error& error) const {
  if (status == NNRUN_OK) return;
  const std::string message = text_of(error.message);
  throw SystemError("backend {}: {}", name(),
                    message.empty() ? fmt::format("failed with status {}", status) : message);
}

}  // namespace nnrun
