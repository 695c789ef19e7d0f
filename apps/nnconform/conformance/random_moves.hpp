#pragma once

#include "conformance/scope.hpp"

// The steps of a random program that need no loop of their own.
namespace nnrun::conformance {

/// A product with new weights, remembered so that the loop around it can train them.
struct Layer {
  Value input;
  Value weights;
};

/// `left` times `right`, by a sum whose order is drawn too.
Value multiply(const Scope& scope, const Value& left, const Value& right);
/// Keeps the result. The weights are shared by the iterations of the innermost loop.
Layer dense_layer(Scope& scope);
/// Keeps rows of a table, picked by a shuffled index.
void gather_rows(Scope& scope);
/// Any one of the other steps: arithmetic, softmax, dropout, writes over earlier values...
void plain_move(Scope& scope);

}  // namespace nnrun::conformance
