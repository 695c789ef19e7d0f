#pragma once

#include "cpu/job.hpp"
#include "sdk/plan.hpp"

namespace nnrun::cpu {

/// Halves each Cholesky factorization and solve until its triangles fit the nearest cache. What
/// joins the halves is a continued product, so nearly all the work takes that path and its threads.
void halve_triangles(sdk::Tree& tree);

/// Cuts a lower group into panels of columns, each of which begins on the diagonal.
std::vector<sdk::Group> cut_into_panels(const sdk::Group& group, const Context& context);

}  // namespace nnrun::cpu
