#pragma once

#include <string_view>

#include "config/job.hpp"
#include "config/value.hpp"

namespace nnrun {

/// Refuses a name of an input or a layer that can't stand in a key without quotes.
void check_part_name(std::string_view name, const JobValue& value);

/// Adds the inputs and layers that `value` names, a whole file or one option, so that they have
/// keys.
void declare_network(const JobValue& value, Job& job);

/// Checks a custom network's keys, and rules out those that the kind of network has no use for.
void settle_network_keys(Job& job);

}  // namespace nnrun
