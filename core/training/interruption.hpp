#pragma once

namespace nnrun {

/// From now on SIGINT, SIGTERM and SIGUSR1 only leave a request to stop. Another, a second or more
/// after the first, ends the process at once.
void catch_stop_signals();

/// The signal that asked for a stop, or 0.
int stop_signal();

}  // namespace nnrun
