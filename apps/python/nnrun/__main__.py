"""The commands that pip puts on the PATH. Each becomes the program of its name in the wheel."""

import os
import signal
import sys
from typing import NoReturn


def _become(program: str) -> NoReturn:
    # Python ignores these, and a program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "bin", program), [program, *sys.argv[1:]])


def nnrun() -> NoReturn:
    _become("nnrun")


def nnconform() -> NoReturn:
    _become("nnconform")


if __name__ == "__main__":
    nnrun()
