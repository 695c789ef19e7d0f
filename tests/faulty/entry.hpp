#pragma once

#include "nnrun/abi.h"

namespace nnrun::faulty {

/// The table of the plugin with the fault of that name. A library exports one.
const nnrun_plugin* faulty_plugin(const char* name);

}  // namespace nnrun::faulty
