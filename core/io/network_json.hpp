#pragma once

#include <nlohmann/json_fwd.hpp>

#include "data/schema.hpp"
#include "nn/network.hpp"

namespace nnrun {

/// Leaves out whatever is as in a `chain` of dense layers.
nlohmann::json network_to_json(const Network& network);
/// Throws unless `stored` is a whole network that fits the schema.
Network network_from_json(const nlohmann::json& stored, const Schema& schema);

}  // namespace nnrun
