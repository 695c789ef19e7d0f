// Written by `nnconform reference --digests`, which the target update_digests runs.
{"training/f32/brief", "400f7e8667f923e9b1e858a2e0e38ac9"},
{"training/f32/adam", "2576fa1960b1deba483aff8d58abe8db"},
{"training/f32/classes", "4ce8139ddfd7f11062cf31a20c39220f"},
{"training/f64/sgd", "06c7f9fda928a6ca9b2f838dc09fdec4"},
{"training/f32/gru", "1e244f52cbc70ffc12a7a1a6a8343b41"},
{"training/f64/narx", "618dd925b76da98a0bf14ffc3b63235b"},
{"training/f32/thousands", "812b283af7faf8e285dfe8934febe195"},
