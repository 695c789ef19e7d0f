#!/usr/bin/env python3
"""Prints a labelled .ts file of the UEA archive as CSV, with a row for each step."""

import argparse
import csv
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path


def rows(lines: Iterable[str]) -> Iterator[list[str]]:
    """A line is a sequence: channels between colons, steps between commas, the label last."""
    records = (line.strip() for line in lines if line.strip() and line[0] not in "#@")
    for number, record in enumerate(records, 1):
        *fields, label = record.split(":")
        channels = [field.split(",") for field in fields]
        if len({len(channel) for channel in channels}) != 1:
            sys.exit(f"sequence {number} needs channels of one length, and then a label")
        if number == 1:
            yield ["sequence", *(f"c{i + 1}" for i in range(len(channels))), "label"]
        for step in zip(*channels, strict=True):
            yield [str(number), *step, label]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    with open(parser.parse_args().file, encoding="utf-8") as file:
        csv.writer(sys.stdout, lineterminator="\n").writerows(rows(file))


if __name__ == "__main__":
    main()
