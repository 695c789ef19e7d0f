#include "entry.hpp"

const nnrun_plugin* nnrun_plugin_entry() { return nnrun::faulty::faulty_plugin(FAULT); }
