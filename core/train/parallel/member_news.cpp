#include "train/parallel/member_news.hpp"

namespace nnrun {

void write_news(ByteWriter& write, const MemberState& state, int64_t known_epochs,
                bool with_arrays) {
  write(state.history.epochs() - known_epochs);
  for (const EpochRecord& record : std::span(state.history.records()).subspan(known_epochs)) {
    write(record.train_loss, record.validation_loss, record.digest);
  }
  write(state.optimizer_stop, state.divergence, with_arrays);
  if (!with_arrays) return;
  write(state.steps_done, state.scalars, std::ssize(state.arrays));
  for (const auto& [name, array] : state.arrays) write(name, array.type, array.shape, array.values);
}

void read_news(ByteReader& read, MemberState& state) {
  int64_t count = 0;
  for (read(count); count > 0; --count) {
    EpochRecord record;
    read(record.train_loss, record.validation_loss, record.digest);
    state.history.add(record);
  }
  bool has_arrays = false;
  read(state.optimizer_stop, state.divergence, has_arrays);
  if (!has_arrays) return;
  state.arrays.clear();
  for (read(state.steps_done, state.scalars, count); count > 0; --count) {
    std::string name;
    read(name);
    StoredTensor& array = state.arrays[name];
    read(array.type, array.shape, array.values);
  }
}

}  // namespace nnrun
