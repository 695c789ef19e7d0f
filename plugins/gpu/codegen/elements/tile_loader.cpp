#include "gpu/codegen/elements/tile_loader.hpp"

namespace nnrun::gpu {

TileLoader::TileLoader(Code& code, const sdk::Group& group, const Tiling& tiling, TileWorker worker,
                       int input)
    : code_(code),
      sum_(group.nodes.front()),
      operand_(sum_.in[input]),
      tile_(*tiling.tile),
      stage_(tile_),
      worker_(std::move(worker)),
      input_(input),
      axis_(input == 0 ? tiling.row_axis : tiling.column_axis),
      side_(input == 0 ? tile_.rows : tile_.columns),
      extent_(group.extents[axis_]),
      width_(tiling.reads.at(input).width),
      shares_(sdk::divide_up(side_ * tile_.depth / width_, tile_.workers())),
      along_k_(tiling.reads.at(input).along_k),
      is_ragged_(sum_.block % tile_.depth != 0 ||
                 tiling.steps * tile_.depth * tiling.slices != sum_.k) {
  if (tiling.is_copied()) {
    prepare_copies();
  } else {
    fetched_ = code.array("fetched", scalar_of(operand_), side_ * tile_.depth / tile_.workers());
  }
}

TileLoader::Piece TileLoader::piece_of(const Expr& share) {
  const Expr piece = code_.let("piece", worker_.number + share * tile_.workers());
  const int64_t in_line = (along_k_ ? tile_.depth : side_) / width_;
  const Expr line = piece / in_line, along = piece % in_line * width_;
  return along_k_ ? Piece{line, along} : Piece{along, line};
}

std::array<Expr, 2> TileLoader::terms_of(const Expr& step) {
  if (sum_.block % tile_.depth == 0)
    return {code_.let("step_start", worker_.first_term + as_index(step) * tile_.depth), sum_.k};
  const int64_t steps = sdk::divide_up(sum_.block, tile_.depth);
  const Expr block =
      code_.let("block_start", worker_.first_term + as_index(step / steps) * sum_.block);
  return {code_.let("step_start", block + step % steps * tile_.depth),
          least(block + sum_.block, sum_.k)};
}

void TileLoader::pad(const Expr& place) {
  code_.unrolled("lane", width_, [&](const Expr& lane) {
    code_.set(place[lane], literal(place.scalar(), input_ == 0 ? -0.0 : 0.0));
  });
}

/// Places past an edge repeat the last one.
void TileLoader::fetch(const Expr& step) {
  code_.unrolled("share", shares_, [&](const Expr& share) {
    const Piece piece = piece_of(share);
    const Expr wanted = code_.let("wanted", worker_.corner.at(input_) + piece.across);
    code_.bind(var::axis(axis_),
               extent_ % side_ == 0 ? wanted : least(wanted, extent_ - (along_k_ ? 1 : width_)));
    const auto [first, end] = terms_of(step);
    const Expr term = code_.let("term", piece.deep + first);
    code_.bind(var::k, is_ragged_ ? guarded(term, sum_.k - (along_k_ ? width_ : 1)) : term);
    const Expr registers = fetched_ + share * width_;
    code_.when(
        !is_ragged_ || term < end,
        [&] {
          code_.run(Op::load_run, {registers, address_of(term_element(sum_, input_)), width_});
        },
        [&] { pad(registers); });
  });
}

void TileLoader::deposit(const Expr& stage) {
  const int64_t line = stage_.line.at(input_);
  code_.unrolled("share", shares_, [&](const Expr& share) {
    const Piece piece = piece_of(share);
    const Expr tile =
        code_.let("tile", worker_.stages + stage * stage_.size + stage_.start.at(input_));
    const Expr corner = code_.let("corner", piece.deep * line + piece.across);
    if (!along_k_)
      return code_.run(Op::store_run, {tile + corner, fetched_ + share * width_, width_});
    code_.unrolled("lane", width_, [&](const Expr& lane) {
      code_.set(tile[corner + lane * line], fetched_[share * width_ + lane]);
    });
  });
}

void TileLoader::prepare_copies() {
  const int64_t workers = tile_.workers();
  in_line_ = along_k_ ? tile_.depth : side_ / width_;
  // Where the operand runs along k, a warp takes 32 bytes of each of a few lines.
  run_ =
      along_k_ ? std::max(32 / bytes_of(operand_), workers / side_) : std::min(in_line_, workers);
  const Expr line = worker_.number / run_, along = worker_.number % run_;
  const Expr first_across = code_.let("first_across", along_k_ ? line : along * width_);
  first_deep_ = code_.let("first_deep", along_k_ ? along : line);
  const Expr& corner = worker_.corner.at(input_);
  const Expr own_start = code_.let("own_start", as_index(corner + first_across));
  const Expr distance = as_index(distance_to(operand_, {.k = first_deep_}));
  Code source;
  own_source_ =
      source.let("own_source", address_of(element_at(operand_, 0)) + call(Op::kept, {distance}));
  // A binding of the axis would last for the rest of the GEMM, and hide a missing one there.
  code_ += source.rewritten([&](const Expr& it) {
    return it->op == Op::variable && it->value == var::axis(axis_)->value ? own_start : it;
  });
  const Expr place = worker_.stages + stage_.start.at(input_) +
                     first_deep_ * stage_.line.at(input_) + first_across;
  own_place_ = code_.let("own_place", call(Op::kept_shared, {place}));
  is_at_edge_ = code_.let("is_at_edge",
                          extent_ < side_ || (extent_ % side_ != 0 && corner + side_ > extent_));
  left_ = code_.let("left", extent_ - own_start);
}

/// Places past an edge become 0. Without an `end`, no term is past it.
void TileLoader::copy_shares(const Expr& source, const Expr& tile, const Expr& term,
                             const Expr& end, bool has_edge) {
  const int64_t lines = tile_.workers() / run_, bytes = bytes_of(operand_);
  code_.unrolled("share", shares_, [&](const Expr& share) {
    const Expr line = share / (in_line_ / run_) * lines, along = share % (in_line_ / run_) * run_;
    const Expr across = code_.let("across", along_k_ ? line : along * width_);
    const Expr deep = code_.let("deep", along_k_ ? along : line);
    code_.when(along_k_ || tile_.depth % lines == 0 || first_deep_ + deep < tile_.depth, [&] {
      const Expr inside = has_edge ? as_int(least(greatest(left_ - across, 0), width_)) : width_;
      const Expr place = code_.let("place", tile + deep * stage_.line.at(input_) + across);
      const Expr from =
          source + as_index(across) * operand_.stride[axis_] +
          with_jumps(as_index(deep) * operand_.stride[NNRUN_AXIS_K], sum_, input_, term + deep);
      code_.when(
          end.exists() ? term + deep >= end : false, [&] { pad(place); },
          [&] { code_.run(Op::copy_filled_up, {place, from, width_ * bytes, inside * bytes}); });
    });
  });
}

void TileLoader::copy(const Expr& step, const Expr& stage) {
  const std::array terms = terms_of(step);
  const Expr term = code_.let("term", terms[0] + first_deep_);
  const Expr source = code_.let("source", own_source_ + terms[0] * operand_.stride[NNRUN_AXIS_K]);
  const Expr tile = code_.let("tile", own_place_ + stage * stage_.size);
  const auto copy_whole = [&](bool has_edge) { copy_shares(source, tile, term, {}, has_edge); };
  code_.when(
      is_ragged_ && terms[0] + tile_.depth > terms[1],
      [&] { copy_shares(source, tile, term, terms[1], extent_ % side_ != 0); },
      [&] { code_.when(is_at_edge_, [&] { copy_whole(true); }, [&] { copy_whole(false); }); });
}

}  // namespace nnrun::gpu
