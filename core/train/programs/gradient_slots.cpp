#include "train/programs/gradient_slots.hpp"

namespace nnrun {

GradientSlots::GradientSlots(NamedProgram& program, const Plan& plan)
    : program_(program),
      type_(plan.type),
      count_(plan.batch),
      loss_offset_(plan.network.flat_size()),
      size_(loss_offset_ + 1),
      first_(program.named("long.gradients", type_, count_ * size_)) {
  program.set_label("gradients of long sequences");
}

void GradientSlots::store(const Trained& trained, Axis slot) const {
  const auto copy = [&](int64_t offset, const TensorView& values) {
    const TensorView place{first_.along(slot, size_).at(offset), values.shape};
    program_.map(NNRUN_COPY, values.shape, place.elements(), {values.elements()});
  };
  for (const Gradient& gradient : trained.gradients) copy(gradient.offset, gradient.values);
  copy(loss_offset_, {trained.loss});
}

void GradientSlots::replace(Trained& trained, const Operand& slot) const {
  const Operand has_slot = program_.local(Type::i32, 1), is_long = program_.local(type_, 1);
  program_.map(NNRUN_LESS, {}, has_slot, {constant(Type::i32, -1), slot});
  program_.map(NNRUN_CONVERT, {}, is_long, {has_slot});
  const auto chosen = [&](int64_t offset, const TensorView& own) {
    const auto local = [&] { return TensorView{program_.local(type_, own.size()), own.shape}; };
    const TensorView slots{first_.at(offset).along(Axis::k, size_), own.shape};
    const TensorView stored = local(), result = local();
    program_.gather(own.shape, stored.elements(), slots.elements(), count_, slot);
    program_.map(NNRUN_SELECT, own.shape, result.elements(),
                 {is_long, stored.elements(), own.elements()});
    return result;
  };
  for (Gradient& gradient : trained.gradients)
    gradient.values = chosen(gradient.offset, gradient.values);
  trained.loss = chosen(loss_offset_, {trained.loss}).first;
}

}  // namespace nnrun
