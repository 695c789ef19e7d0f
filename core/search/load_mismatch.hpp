#pragma once

#include <span>

namespace nnrun::search {

/// For rows x loads, of which `measured` may have NaN. A load's match is the Tanimoto coefficient
/// of its predicted and measured values. This is 1 less the matches' geometric mean, so "always
/// off" for any one load comes to about the worst there is: 1. A load that is never on in these
/// rows is left out.
double load_mismatch(std::span<const double> predicted, std::span<const double> measured,
                     std::span<const double> row_weights);

}  // namespace nnrun::search
