// Written by derive_coefficients.py: edit that, not this. Part of math_real-inl.h.
// clang-format off
#if NNM_WIDTH == 32
#define NNRUN_F32_LN2_HIGH (0x1.62e43p-1f)  // ln 2, rounded
#define NNRUN_F32_LN2_LOW (-0x1.05c61p-29f)  // what that rounding left
#define NNRUN_F32_LOG2E (0x1.715476p+0f)  // 1 / ln 2
#define NNRUN_F32_SQRT_HALF (0x1.6a09e6p-1f)  // where log cuts a binade
#define NNRUN_F32_MIN_NORMAL (0x1p-126f)  // the least normal number
#define NNRUN_F32_INTEGER (0x1p+23f)  // from here on the last place is 1
#define NNRUN_F32_EXP_LIMIT (0x1p+7f)  // far past overflow and underflow
#define NNRUN_F32_EXP_ROUNDER (0x1.8001fcp+23f)  // carries two exponent biases
#define NNRUN_F32_TANH_OFFSET (0x1.8p-4f)  // moves the remainder's range up
#define NNRUN_F32_TANH_ROUNDER (0x1.8002fep+23f)  // carries the bias and a minus sign
#define NNRUN_F32_SIGMOID_LOW (-0x1p+7f)  // far past underflow
#define NNRUN_F32_SIGMOID_ROUNDER (0x1.80017ep+23f)  // carries the bias and 2^64
#define NNRUN_F32_SIGMOID_UNSCALE (0x1p-64f)  // takes that factor out
#define NNRUN_F32_ERFC_LIMIT (0x1.8p+3f)  // far past underflow

// (exp(x) - 1) / x
// on [-0.3469, 0.3469]; adds a relative error of 2^-27.8.
NNM_FUNCTION NNM_REAL NNM_NAME(exp_polynomial)(NNM_REAL x) {
  NNM_REAL p = NNM_SPLAT(0x1.6a2354p-10f);
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.123a6ap-7f));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.5558f4p-5f));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.55549p-3f));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.fffffcp-2f));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1p+0f));
  return p;
}

// (exp(-x) - 1) / x
// on [-0.3469, 0.3469]; adds a relative error of 2^-27.8.
NNM_FUNCTION NNM_REAL NNM_NAME(sigmoid_polynomial)(NNM_REAL x) {
  NNM_REAL p = NNM_SPLAT(0x1.6a2354p-10f);
  p = NNM_FMA(p, x, NNM_SPLAT(-0x1.123a6ap-7f));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.5558f4p-5f));
  p = NNM_FMA(p, x, NNM_SPLAT(-0x1.55549p-3f));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.fffffcp-2f));
  p = NNM_FMA(p, x, NNM_SPLAT(-0x1p+0f));
  return p;
}

// (tanh(a) / a - 1) / x, where x = a^2
// on [0, 0.0714]; adds a relative error of 2^-27.4.
NNM_FUNCTION NNM_REAL NNM_NAME(tanh_polynomial)(NNM_REAL x) {
  NNM_REAL p = NNM_SPLAT(-0x1.a2774ap-5f);
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.10d336p-3f));
  p = NNM_FMA(p, x, NNM_SPLAT(-0x1.5554f8p-2f));
  return p;
}

// (2 atanh(s) / s - 2) / x, where x = s^2
// on [0, 0.02944]; adds a relative error of 2^-30.1.
NNM_FUNCTION NNM_REAL NNM_NAME(log_polynomial)(NNM_REAL x) {
  NNM_REAL p = NNM_SPLAT(0x1.31e2fp-2f);
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.995ebap-2f));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.55557ap-1f));
  return p;
}

// ((1 + 2a) exp(a^2) erfc(a) - 1) / u, where u = a / (a + 3) = x + 1/2
// on [-0.5, 0.3]; adds a relative error of 2^-23.7.
NNM_FUNCTION NNM_REAL NNM_NAME(erfc_polynomial)(NNM_REAL x) {
  NNM_REAL p = NNM_SPLAT(-0x1.b6f6d8p-4f);
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.301172p-1f));
  p = NNM_FMA(p, x, NNM_SPLAT(-0x1.7c8b7ep-6f));
  p = NNM_FMA(p, x, NNM_SPLAT(-0x1.85fc52p+0f));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.79aff8p+1f));
  p = NNM_FMA(p, x, NNM_SPLAT(-0x1.b10098p+1f));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.5d3f64p+1f));
  p = NNM_FMA(p, x, NNM_SPLAT(-0x1.8df4bcp+0f));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.03149p-1f));
  return p;
}
#else
#define NNRUN_F64_LN2_HIGH (0x1.62e42fefa39efp-1)  // ln 2, rounded
#define NNRUN_F64_LN2_LOW (0x1.abc9e3b39803fp-56)  // what that rounding left
#define NNRUN_F64_LOG2E (0x1.71547652b82fep+0)  // 1 / ln 2
#define NNRUN_F64_SQRT_HALF (0x1.6a09e667f3bcdp-1)  // where log cuts a binade
#define NNRUN_F64_MIN_NORMAL (0x1p-1022)  // the least normal number
#define NNRUN_F64_INTEGER (0x1p+52)  // from here on the last place is 1
#define NNRUN_F64_EXP_LIMIT (0x1p+10)  // far past overflow and underflow
#define NNRUN_F64_EXP_ROUNDER (0x1.80000000007fep+52)  // carries two exponent biases
#define NNRUN_F64_TANH_OFFSET (0x1.8p-4)  // moves the remainder's range up
#define NNRUN_F64_TANH_ROUNDER (0x1.8000000000bffp+52)  // carries the bias and a minus sign
#define NNRUN_F64_SIGMOID_LOW (-0x1.8p+9)  // far past underflow
#define NNRUN_F64_SIGMOID_ROUNDER (0x1.800000000047fp+52)  // carries the bias and 2^128
#define NNRUN_F64_SIGMOID_UNSCALE (0x1p-128)  // takes that factor out
#define NNRUN_F64_ERFC_LIMIT (0x1p+5)  // far past underflow

// (exp(x) - 1) / x
// on [-0.3469, 0.3469]; adds a relative error of 2^-56.5.
NNM_FUNCTION NNM_REAL NNM_NAME(exp_polynomial)(NNM_REAL x) {
  NNM_REAL p = NNM_SPLAT(0x1.ad7efda36989fp-26);
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.28adce4b763fdp-22));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.71df262e1e079p-19));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.a01999adf6915p-16));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.a01a0129b450bp-13));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.6c16c1844af1ap-10));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.1111111127e8p-7));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.55555555507f1p-5));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.55555555554f9p-3));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.000000000000ap-1));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1p+0));
  return p;
}

// (exp(-x) - 1) / x
// on [-0.3469, 0.3469]; adds a relative error of 2^-56.5.
NNM_FUNCTION NNM_REAL NNM_NAME(sigmoid_polynomial)(NNM_REAL x) {
  NNM_REAL p = NNM_SPLAT(-0x1.ad7efda36989fp-26);
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.28adce4b763fdp-22));
  p = NNM_FMA(p, x, NNM_SPLAT(-0x1.71df262e1e079p-19));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.a01999adf6915p-16));
  p = NNM_FMA(p, x, NNM_SPLAT(-0x1.a01a0129b450bp-13));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.6c16c1844af1ap-10));
  p = NNM_FMA(p, x, NNM_SPLAT(-0x1.1111111127e8p-7));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.55555555507f1p-5));
  p = NNM_FMA(p, x, NNM_SPLAT(-0x1.55555555554f9p-3));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.000000000000ap-1));
  p = NNM_FMA(p, x, NNM_SPLAT(-0x1p+0));
  return p;
}

// (tanh(a) / a - 1) / x, where x = a^2
// on [0, 0.0714]; adds a relative error of 2^-56.1.
NNM_FUNCTION NNM_REAL NNM_NAME(tanh_polynomial)(NNM_REAL x) {
  NNM_REAL p = NNM_SPLAT(-0x1.54baf0ce67073p-10);
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.d4895fc1de317p-9));
  p = NNM_FMA(p, x, NNM_SPLAT(-0x1.226599c8bb976p-7));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.664f24cbab5d1p-6));
  p = NNM_FMA(p, x, NNM_SPLAT(-0x1.ba1ba16aaac3ep-5));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.11111110e71edp-3));
  p = NNM_FMA(p, x, NNM_SPLAT(-0x1.5555555555465p-2));
  return p;
}

// (2 atanh(s) / s - 2) / x, where x = s^2
// on [0, 0.02944]; adds a relative error of 2^-58.9.
NNM_FUNCTION NNM_REAL NNM_NAME(log_polynomial)(NNM_REAL x) {
  NNM_REAL p = NNM_SPLAT(0x1.2f0562488a6c8p-3);
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.39a1bad6c43b6p-3));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.74663ee7307e3p-3));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.c71c520963795p-3));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.24924941f11c1p-2));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.999999997fdb8p-2));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.5555555555592p-1));
  return p;
}

// ((1 + 2a) exp(a^2) erfc(a) - 1) / u, where u = a / (a + 3) = x + 1/2
// on [-0.5, 0.4143]; adds a relative error of 2^-53.7.
NNM_FUNCTION NNM_REAL NNM_NAME(erfc_polynomial)(NNM_REAL x) {
  NNM_REAL p = NNM_SPLAT(-0x1.18d61c74d8aefp-6);
  p = NNM_FMA(p, x, NNM_SPLAT(-0x1.218f1965218bep-7));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.3b3bacad3c87bp-5));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.d2fc3a5bf271bp-6));
  p = NNM_FMA(p, x, NNM_SPLAT(-0x1.8d07627a0eaf6p-5));
  p = NNM_FMA(p, x, NNM_SPLAT(-0x1.c1a5d89b8fa3ep-5));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.9bf807f5a8825p-5));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.69c43726a68fbp-4));
  p = NNM_FMA(p, x, NNM_SPLAT(-0x1.cb67d57a6d97dp-5));
  p = NNM_FMA(p, x, NNM_SPLAT(-0x1.17ba41c6653e5p-3));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.6abe6f0d61221p-4));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.b2033a26e4171p-3));
  p = NNM_FMA(p, x, NNM_SPLAT(-0x1.b58ab1e2dab29p-3));
  p = NNM_FMA(p, x, NNM_SPLAT(-0x1.2b789a4bc47b8p-2));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.426c14ddb6357p-1));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.238722b37dc93p-7));
  p = NNM_FMA(p, x, NNM_SPLAT(-0x1.86984b2d8431ap+0));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.79703b437dd84p+1));
  p = NNM_FMA(p, x, NNM_SPLAT(-0x1.b0fdddbee5035p+1));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.5d40a2324c609p+1));
  p = NNM_FMA(p, x, NNM_SPLAT(-0x1.8df4cdbd61a89p+0));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.03148b5f9261dp-1));
  return p;
}

// cos(pi a), where x = a^2
// on [0, 0.0625]; adds a relative error of 2^-55.3.
NNM_FUNCTION NNM_REAL NNM_NAME(cospi_polynomial)(NNM_REAL x) {
  NNM_REAL p = NNM_SPLAT(-0x1.b263c37b2d97dp-14);
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.f9cc40ad42362p-10));
  p = NNM_FMA(p, x, NNM_SPLAT(-0x1.a6d1ec7e0c3c6p-6));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.e1f5068367b2dp-3));
  p = NNM_FMA(p, x, NNM_SPLAT(-0x1.55d3c7e3c928p+0));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.03c1f081b5aaep+2));
  p = NNM_FMA(p, x, NNM_SPLAT(-0x1.3bd3cc9be45dep+2));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1p+0));
  return p;
}

// sin(pi a) / a - 3, where x = a^2
// on [0, 0.0625]; adds a relative error of 2^-56.4.
NNM_FUNCTION NNM_REAL NNM_NAME(sinpi_polynomial)(NNM_REAL x) {
  NNM_REAL p = NNM_SPLAT(0x1.e3eed5e820796p-12);
  p = NNM_FMA(p, x, NNM_SPLAT(-0x1.e30063a05fe4ep-8));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.50782fca38d38p-4));
  p = NNM_FMA(p, x, NNM_SPLAT(-0x1.32d2cce2d535fp-1));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.466bc677587p+1));
  p = NNM_FMA(p, x, NNM_SPLAT(-0x1.4abbce625be41p+2));
  p = NNM_FMA(p, x, NNM_SPLAT(0x1.21fb54442d184p-3));
  return p;
}
#endif
