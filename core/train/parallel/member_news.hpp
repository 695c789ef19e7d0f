#pragma once

#include "store/member_state.hpp"
#include "train/parallel/bytes.hpp"

// What has become of a member, for a rank that knows its first epochs.
namespace nnrun {

void write_news(ByteWriter& write, const MemberState& state, int64_t known_epochs,
                bool with_arrays);
void read_news(ByteReader& read, MemberState& state);

}  // namespace nnrun
