// Philox2x32-10 (Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3",
// 2011). There is no include guard: a binding defines these macros, includes this file and
// undefines them.
//
//   NNM_FUNCTION, NNM_NAME(name)          a function's specifiers, and its full name
//   NNM_WORD, NNM_WORD_SPLAT(c)           the unsigned 32-bit type, and one from a constant
//   NNM_WORD_ADD, NNM_WORD_XOR (a, b)     wrapping
//   NNM_WORD_MUL, NNM_WORD_MUL_HIGH (a, b)  the low and the high half of the 64-bit product

/// Word 0 of the block.
NNM_FUNCTION NNM_WORD NNM_NAME(philox)(NNM_WORD key, NNM_WORD word0, NNM_WORD word1) {
  const NNM_WORD multiplier = NNM_WORD_SPLAT(0xd256d193u);
  for (int step = 0; step < 10; ++step) {
    const NNM_WORD high = NNM_WORD_MUL_HIGH(word0, multiplier);
    const NNM_WORD low = NNM_WORD_MUL(word0, multiplier);
    word0 = NNM_WORD_XOR(high, NNM_WORD_XOR(key, word1));
    word1 = low;
    key = NNM_WORD_ADD(key, NNM_WORD_SPLAT(0x9e3779b9u));
  }
  return word0;
}
