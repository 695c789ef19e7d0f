// PTX doesn't promise the order in which TENSOR_FMA adds. This sets `differs` unless it equals a
// chain of fma on terms of many sizes, with subnormals, overflows and zeros of both signs.
__device__ double probe_term(int side, int line, int k) {
  const int round = blockIdx.x;
  const int low = nnrun_random(side, round, line * 8 + k);
  const int high = nnrun_random(side + 3, round, line * 8 + k);
  const int spread = 1 << (round % 7);
  const int kind = round / 7 % 4;
  const int middle = kind == 0 ? 1023 : kind == 1 ? (side < 2 ? 480 : 0) : side < 2 ? 1500 : 1980;
  const int exponent = middle + (high & 0x7fffffff) / 0x100000 % spread;
  const nnrun_uint32 upper = (high & 0x800fffff) | exponent << 20;
  return kind == 3 ? __hiloint2double(high & 0x80000000, 0) : __hiloint2double(upper, low);
}

extern "C" __global__ void probe(int* differs) {
  const int line = threadIdx.x / 4, term = threadIdx.x % 4;
  double a[4], sums[4], chains[4];
  for (int part = 0; part < 4; ++part) {
    const int row = line + part / 2 * 8, column = term * 2 + part % 2;
    a[part] = probe_term(0, line + part % 2 * 8, term + part / 2 * 4);
    sums[part] = chains[part] = probe_term(2, row, column);
    for (int k = 0; k < 8; ++k) {
      chains[part] = nnrun_fma_f64(probe_term(0, row, k), probe_term(1, column, k), chains[part]);
    }
  }
  TENSOR_FMA(a, probe_term(1, line, term), probe_term(1, line, term + 4), sums[0], sums[1], sums[2],
             sums[3]);
  for (int part = 0; part < 4; ++part) {
    if (nnrun_low_bits_f64(sums[part]) != nnrun_low_bits_f64(chains[part]) ||
        nnrun_high_bits_f64(sums[part]) != nnrun_high_bits_f64(chains[part])) {
      *differs = 1;
    }
  }
}
