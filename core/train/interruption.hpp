#pragma once

namespace nnrun {

/// From now on SIGINT, SIGTERM, SIGUSR1, SIGXCPU and, unless it is ignored, SIGHUP only leave a
/// request to stop. A later SIGINT or SIGTERM ends the process at once. SIGPIPE is ignored.
/// With a launcher such as mpirun, SIGTERM is taken in silence.
void catch_stop_signals(bool has_launcher);

/// The signal that asked for a stop, or 0.
int stop_signal();

}  // namespace nnrun
