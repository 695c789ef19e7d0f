// The work-groups of a team exchange vectors through mailboxes in the L2 cache. An empty place
// there holds a NaN that no sender writes, so a receiver reads until it finds none: one trip, where
// a barrier and then a read would take three.
#include "gpu/codegen/scans/parts.hpp"

namespace nnrun::gpu {

ScanExchange::ScanExchange(Code& code, const ScanThread& thread,
                           const std::vector<Operand>& mailboxes)
    : code_(code), thread_(thread), scan_(thread.scan) {
  if (scan_.parts == 1) return;
  const Expr all = pointer_to(mailboxes.front().buffer, mailboxes.front().type);
  mailboxes_ = code.let("mailboxes", as_pointer(all, thread.vectors.scalar()) +
                                         thread.team * (3 * scan_.exchanged()));
  exchanges_ = code.variable("exchanges", 0);
}

Expr ScanExchange::own_place_in(const Expr& mailbox) const {
  return mailbox + thread_.place / scan_.units * scan_.padded_width() + thread_.unit;
}

void ScanExchange::publish(const std::vector<Expr>& values) {
  const Expr has_point = var::thread < thread_.points();
  if (scan_.parts == 1) {
    return code_.when(has_point, [&] {
      const Expr own = code_.let(
          "published", thread_.vectors + thread_.place / scan_.units * scan_.line() + thread_.unit);
      for (int64_t number = 0; const Expr& value : values)
        code_.set(own[number++ * scan_.rows * scan_.line()], value);
    });
  }
  const Expr mailbox = code_.let("mailbox", mailboxes_ + exchanges_ * scan_.exchanged());
  code_.when(has_point && thread_.unit < scan_.padded_width(), [&] {
    const Expr own = code_.let("published", own_place_in(mailbox));
    for (int64_t number = 0; const Expr& value : values)
      code_.run(Op::send, {own + number++ * scan_.rows * scan_.padded_width(), value});
  });
  receive(mailbox);
}

void ScanExchange::receive(const Expr& mailbox) {
  const int64_t bytes = bytes_of(scan_.products.front().out), in_copy = 16 / bytes;
  const int64_t count = sdk::divide_up(scan_.exchanged() / in_copy, scan_.threads);
  const Expr shares = code_.array("shares", Scalar::four_words, count);
  const auto for_each_share = [&](const std::function<void(const Expr&, const Expr&)>& work) {
    code_.unrolled("share", count, [&](const Expr& share) {
      work(shares[share], code_.let("first", (var::thread + share * scan_.threads) * in_copy));
    });
  };
  const auto is_due = [&](const Expr& share) {
    return Expr(Op::has_empty_place, {Scalar::boolean}, {share, bytes});
  };
  for_each_share([&](const Expr& share, const Expr& first) {
    code_.set(share, call(Op::four_of, {select(first < scan_.exchanged(), -1, 0)}));
  });
  const Expr waits = code_.variable("waits", true);
  code_.loop_while(waits, unroll_at_will, [&] {
    for_each_share([&](const Expr& share, const Expr& first) {
      code_.when(is_due(share),
                 [&] { code_.set(share, call(Op::read_afresh, {mailbox + first})); });
    });
    code_.set(waits, false);
    for_each_share(
        [&](const Expr& share, const Expr&) { code_.set(waits, waits | is_due(share)); });
  });
  for_each_share([&](const Expr& share, const Expr& first) {
    const int64_t width = scan_.padded_width();
    const Expr place = thread_.vectors + first / width * scan_.line() + first % width;
    code_.when(first < scan_.exchanged(),
               [&] { code_.set(as_pointer(place, Scalar::four_words)[0], share); });
  });
}

/// Empties this thread's places in the mailbox of the step before. All have read it, since all have
/// sent this step's vectors. The fence has that seen before the next step's, which a receiver waits
/// for before it turns to this mailbox again.
void ScanExchange::tidy() {
  if (scan_.parts == 1) return;
  code_.when(var::thread < thread_.points() && thread_.unit < scan_.padded_width(), [&] {
    const Expr own =
        code_.let("own", own_place_in(mailboxes_ + (exchanges_ + 2) % 3 * scan_.exchanged()));
    for (int64_t number = 0; number < std::ssize(scan_.vectors); ++number)
      code_.run(Op::make_empty, {own + number * scan_.rows * scan_.padded_width()});
    code_.run(Op::fence);
  });
  code_.set(exchanges_, (exchanges_ + 1) % 3);
}

}  // namespace nnrun::gpu
