#pragma once

#include <optional>

#include "config/job.hpp"
#include "data/table.hpp"

namespace nnrun {

/// The images' shape, where the job takes images. Refuses files that don't suit `model.conv`.
std::optional<Dims> find_image(const Table& table, const Job& job);

}  // namespace nnrun
