// survey-plugin NAME FILE SECONDS: sends its parent what `survey_plugin` finds, or dies of SIGALRM.
#include <cstdlib>

#include "base/child_process.hpp"
#include "base/serialization.hpp"
#include "runtime/discovery.hpp"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): the parent reports a crash
  if (argc != 4) return 2;
  std::ostream& parent = nnrun::connect_to_parent();
  nnrun::die_after(std::stoul(argv[3]));
  nnrun::send_values(parent, nnrun::survey_plugin({argv[1], argv[2]}));
  std::_Exit(0);  // Drivers may crash in their exit handlers.
}
