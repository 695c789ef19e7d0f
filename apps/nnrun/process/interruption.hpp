#pragma once

#include <stop_token>

namespace nnrun {

/// From now on SIGINT, SIGTERM, SIGUSR1, SIGXCPU and, unless it is ignored, SIGHUP only leave a
/// request to stop. A later SIGINT or SIGTERM ends the process at once. SIGPIPE is ignored.
void catch_stop_signals();

/// Under a launcher such as mpirun, SIGTERM is to be taken in silence.
void note_launcher();

std::stop_token stop_request();

/// The signal that asked for a stop, or 0.
int stop_signal();

}  // namespace nnrun
