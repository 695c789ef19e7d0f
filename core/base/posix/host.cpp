#include "base/host.hpp"

#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <thread>

namespace nnrun {

std::string host_name() {
  utsname machine{};
  uname(&machine);
  return machine.nodename;
}

int64_t process_id() { return getpid(); }

int64_t allowed_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0)
    return std::thread::hardware_concurrency();
  return CPU_COUNT(&allowed);
}

std::vector<std::string_view> environment_variables() {
  std::vector<std::string_view> all;
  for (char** entry = environ; *entry != nullptr; ++entry) all.emplace_back(*entry);
  return all;
}

}  // namespace nnrun
