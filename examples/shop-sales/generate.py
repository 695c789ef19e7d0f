#!/usr/bin/env python3
"""Writes sales.csv beside itself: the daily sales of shops of very different sizes.

Its last rows have the planned promotions, and no sales yet.
"""

import datetime
import math
import random
from pathlib import Path

SHOPS, DAYS, PLANNED = 40, 240, 14
WEEK = [0.8, 0.85, 0.9, 1.0, 1.25, 1.5, 0.7]


def shop_lines(shop: int, draw: random.Random) -> list[str]:
    level, growth = 10 ** draw.uniform(1, 5), draw.uniform(-0.001, 0.003)
    lines = []
    for day in range(DAYS + PLANNED):
        date = datetime.date(2024, 1, 1) + datetime.timedelta(days=day)
        level *= math.exp(growth + draw.gauss(0, 0.005))
        promotion = int(draw.random() < 0.1)
        sales = level * WEEK[date.weekday()] * (1 + 0.4 * promotion) * math.exp(draw.gauss(0, 0.05))
        lines.append(f"shop{shop:02},{date},{promotion}," + (f"{sales:.1f}" if day < DAYS else ""))
    return lines


if __name__ == "__main__":
    generator = random.Random(1)
    rows = [line for shop in range(SHOPS) for line in shop_lines(shop, generator)]
    text = "\n".join(["shop,date,promotion,sales", *rows]) + "\n"
    (Path(__file__).parent / "sales.csv").write_text(text)
