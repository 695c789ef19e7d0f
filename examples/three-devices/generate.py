#!/usr/bin/env python3
"""Writes power.csv: three devices that switch on and off, and the sum that a meter sees."""

import random
import sys
from pathlib import Path

WATTS = {"kettle": 1800, "heater": 800, "fridge": 300}
SAMPLES = 2_000
CHANCE_OF_SWITCHING = 0.05


def main() -> None:
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    # Python promises that random() gives this sequence in every version.
    rng = random.Random(1)
    is_on = dict.fromkeys(WATTS, False)
    lines = [",".join(["total", *WATTS])]
    for _ in range(SAMPLES):
        for device in WATTS:
            is_on[device] ^= rng.random() < CHANCE_OF_SWITCHING
        draws = [watts * is_on[device] for device, watts in WATTS.items()]
        lines.append(",".join(map(str, [sum(draws), *draws])))
    (folder / "power.csv").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
