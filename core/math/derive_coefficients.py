"""Derives the constants and polynomials of the math functions.

Writes nnrun/math_coefficients-inl.h beside this file, and needs mpmath. A changed coefficient
changes results, and so needs a new arithmetic version.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import mpmath as mp

Real = Any  # mpmath's numbers carry no annotations.
Function = Callable[[Real], Real]

mp.mp.prec = 200
GRID_POINTS = 1000
SIGNIFICAND_BITS = {32: 24, 64: 53}
LN2 = mp.log(2)
TANH_OFFSET = mp.mpf(3) / 32


@dataclass(frozen=True)
class Polynomial:
    """Approximates `target` on [low, high] by `exact` leading coefficients and fitted ones."""

    name: str
    meaning: str
    target: Function
    weight: Function  # Turns the polynomial's error into the relative error of what it serves.
    low: Real
    high: Real
    degree: int
    exact: tuple[int, ...] = ()


def evaluate(coefficients: Sequence[Real], x: Real) -> Real:
    """The constant term comes first."""
    return sum(c * x**k for k, c in enumerate(coefficients))


def alternating_peaks(errors: list[Real], count: int) -> list[int]:
    """Finds `count` peaks of alternating sign, the largest one among them."""
    runs = groupby(range(len(errors)), key=lambda i: errors[i] > 0)
    peaks = [max(run, key=lambda i: abs(errors[i])) for _, run in runs]
    while len(peaks) > count:
        peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
    return peaks


def remez(xs: list[Real], ys: list[Real], weights: list[Real], terms: int) -> list[Real]:
    """Minimises the largest weighted error on a grid."""
    reference = [(2 * i + 1) * len(xs) // (2 * terms + 2) for i in range(terms + 1)]
    for _ in range(50):
        rows = [
            [xs[i] ** k for k in range(terms)] + [(-1) ** row / weights[i]]
            for row, i in enumerate(reference)
        ]
        coefficients = list(mp.lu_solve(rows, [ys[i] for i in reference]))[:terms]
        errors = [weights[i] * (evaluate(coefficients, x) - ys[i]) for i, x in enumerate(xs)]
        previous, reference = reference, alternating_peaks(errors, terms + 1)
        if reference == previous:
            return coefficients
    raise ArithmeticError("the Remez exchange did not settle")


def rounded(value: Real, width: int) -> Real:
    with mp.workprec(SIGNIFICAND_BITS[width]):
        return +mp.mpf(value)


def fit(p: Polynomial, width: int) -> tuple[list[Real], Real]:
    """Returns the coefficients as they are stored, and the weighted error that they leave."""
    nodes = [mp.cospi(mp.mpf(2 * i + 1) / (2 * GRID_POINTS)) for i in range(GRID_POINTS)]
    xs = [(p.low + p.high) / 2 + (p.low - p.high) / 2 * node for node in nodes]
    known = len(p.exact)
    fitted = remez(
        xs,
        [(p.target(x) - evaluate(p.exact, x)) / x**known for x in xs],
        [abs(p.weight(x) * x**known) for x in xs],
        p.degree + 1 - known,
    )
    stored = [rounded(c, width) for c in (*p.exact, *fitted)]
    return stored, max(abs(p.weight(x) * (evaluate(stored, x) - p.target(x))) for x in xs)


def erfc_limit(width: int) -> int:
    return 12 if width == 32 else 32


def erfc_polynomial(width: int) -> Polynomial:
    def argument(t: Real) -> Real:
        return 3 * (t + 0.5) / (0.5 - t)

    def flattened(t: Real) -> Real:
        a = argument(t)
        return (1 + 2 * a) * mp.exp(a * a) * mp.erfc(a)

    return Polynomial(
        "erfc",
        "((1 + 2a) exp(a^2) erfc(a) - 1) / u, where u = a / (a + 3) = x + 1/2",
        lambda t: (flattened(t) - 1) / (t + 0.5),
        lambda t: (t + 0.5) / flattened(t),
        mp.mpf(-0.5),
        mp.mpf(erfc_limit(width)) / (erfc_limit(width) + 3) - 0.5,
        8 if width == 32 else 21,
    )


def polynomials(width: int) -> list[Polynomial]:
    single = width == 32
    remainder = LN2 / 2 * 1.001  # The multiple of ln 2 is picked with a rounded 1 / ln 2.
    return [
        Polynomial(
            "exp",
            "(exp(x) - 1) / x",
            lambda x: mp.expm1(x) / x,
            lambda x: x / mp.exp(x),
            -remainder,
            remainder,
            5 if single else 10,
            exact=(1,),
        ),
        Polynomial(
            "sigmoid",
            "(exp(-x) - 1) / x",
            lambda x: mp.expm1(-x) / x,
            lambda x: x / mp.exp(-x),
            -remainder,
            remainder,
            5 if single else 10,
            exact=(-1,),
        ),
        Polynomial(
            "tanh",
            "(tanh(a) / a - 1) / x, where x = a^2",
            lambda x: (mp.tanh(mp.sqrt(x)) / mp.sqrt(x) - 1) / x,
            lambda x: x * mp.sqrt(x) / mp.tanh(mp.sqrt(x)),
            mp.mpf(0),
            (remainder / 2 + TANH_OFFSET) ** 2,
            2 if single else 6,
        ),
        Polynomial(
            "log",
            "(2 atanh(s) / s - 2) / x, where x = s^2",
            lambda x: (2 * mp.atanh(mp.sqrt(x)) / mp.sqrt(x) - 2) / x,
            lambda x: x / 2,
            mp.mpf(0),
            (3 - 2 * mp.sqrt(2)) ** 2,
            2 if single else 6,
        ),
        erfc_polynomial(width),
        *([] if single else cospi_polynomials()),
    ]


def cospi_polynomials() -> list[Polynomial]:
    return [
        Polynomial(
            "cospi",
            "cos(pi a), where x = a^2",
            lambda x: mp.cospi(mp.sqrt(x)),
            lambda x: 1 / mp.cospi(mp.sqrt(x)),
            mp.mpf(0),
            mp.mpf(1) / 16,
            7,
            exact=(1,),
        ),
        Polynomial(
            "sinpi",
            "sin(pi a) / a - 3, where x = a^2",
            lambda x: mp.sinpi(mp.sqrt(x)) / mp.sqrt(x) - 3,
            lambda x: mp.sqrt(x) / mp.sinpi(mp.sqrt(x)),
            mp.mpf(0),
            mp.mpf(1) / 16,
            6,
        ),
    ]


def constants(width: int) -> list[tuple[str, Real, str]]:
    fraction_bits = SIGNIFICAND_BITS[width] - 1
    bias = 2 ** (width - fraction_bits - 2) - 1
    integer = mp.mpf(2) ** fraction_bits
    rounder = 1.5 * integer
    headroom = 2 * width
    return [
        ("LN2_HIGH", LN2, "ln 2, rounded"),
        ("LN2_LOW", LN2 - rounded(LN2, width), "what that rounding left"),
        ("LOG2E", 1 / LN2, "1 / ln 2"),
        ("SQRT_HALF", mp.sqrt(0.5), "where log cuts a binade"),
        ("MIN_NORMAL", mp.mpf(2) ** (1 - bias), "the least normal number"),
        ("INTEGER", integer, "from here on the last place is 1"),
        ("EXP_LIMIT", bias + 1, "far past overflow and underflow"),
        ("EXP_ROUNDER", rounder + 2 * bias, "carries two exponent biases"),
        ("TANH_OFFSET", TANH_OFFSET, "moves the remainder's range up"),
        ("TANH_ROUNDER", rounder + bias + 2 * (bias + 1), "carries the bias and a minus sign"),
        ("SIGMOID_LOW", -128 if width == 32 else -768, "far past underflow"),
        ("SIGMOID_ROUNDER", rounder + bias + headroom, f"carries the bias and 2^{headroom}"),
        ("SIGMOID_UNSCALE", mp.mpf(2) ** -headroom, "takes that factor out"),
        ("ERFC_LIMIT", erfc_limit(width), "far past underflow"),
    ]


def literal(value: Real, width: int) -> str:
    return re.sub(r"\.?0*p", "p", float(rounded(value, width)).hex()) + ("f" if width == 32 else "")


def section(width: int) -> list[str]:
    lines = [
        f"#define NNRUN_F{width}_{name} ({literal(value, width)})  // {meaning}"
        for name, value, meaning in constants(width)
    ]
    for p in polynomials(width):
        coefficients, error = fit(p, width)
        highest, *rest = (f"NNM_SPLAT({literal(c, width)})" for c in reversed(coefficients))
        lines += [
            "",
            f"// {p.meaning}",
            f"// on [{float(p.low):.4g}, {float(p.high):.4g}]; "
            f"adds a relative error of 2^{float(mp.log(error, 2)):.1f}.",
            f"NNM_FUNCTION NNM_REAL NNM_NAME({p.name}_polynomial)(NNM_REAL x) {{",
            f"  NNM_REAL p = {highest};",
            *(f"  p = NNM_FMA(p, x, {c});" for c in rest),
            "  return p;",
            "}",
        ]
    return lines


def main() -> None:
    lines = [
        "// Written by derive_coefficients.py: edit that, not this. Part of math_real-inl.h.",
        "// clang-format off",
        "#if NNM_WIDTH == 32",
        *section(32),
        "#else",
        *section(64),
        "#endif",
    ]
    header = Path(__file__).parent / "nnrun" / "math_coefficients-inl.h"
    header.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
