"""Where the engine's notes, warnings and progress go."""

import html
import importlib
import logging
import os
import shutil
import sys
import warnings
from types import FrameType
from typing import Any

from ._errors import DataWarning

_PACKAGE = os.path.dirname(__file__)


class Quiet:
    """Leaves notes to the logger "nnrun", and shows no progress."""

    def note(self, lines: str) -> None:
        logging.getLogger("nnrun").info(lines.rstrip("\n"))

    def warn(self, message: str) -> None:
        self.close()
        frame: FrameType | None = sys._getframe()
        level = 1
        while frame and os.path.dirname(frame.f_code.co_filename) == _PACKAGE:
            frame, level = frame.f_back, level + 1
        warnings.warn(message, DataWarning, stacklevel=level)

    def progress(self, share: float, text: str) -> None:
        pass

    def close(self) -> None:
        """Ends the line that progress is drawn on."""


class Terminal(Quiet):
    """Writes notes to standard error, with a bar if that is a terminal."""

    def __init__(self) -> None:
        self._can_redraw = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._bar_is_open = False

    def note(self, lines: str) -> None:
        self.close()
        print(lines, end="", file=sys.stderr, flush=True)

    def progress(self, share: float, text: str) -> None:
        if self._can_redraw:
            # A line as wide as the terminal would wrap, and no longer be drawn over.
            line = f"[{'#' * int(16 * share):-<16}] {text}"[: shutil.get_terminal_size()[0] - 1]
            print(f"\r{line}\x1b[K", end="", file=sys.stderr, flush=True)
            self._bar_is_open = True

    def close(self) -> None:
        if self._bar_is_open:
            print(file=sys.stderr, flush=True)
        self._bar_is_open = False


class Notebook(Quiet):
    """Prints notes, and updates one bar in the cell's output."""

    def __init__(self, display: Any) -> None:
        self._display = display
        self._bar: Any = None

    def note(self, lines: str) -> None:
        print(lines, end="", flush=True)

    def progress(self, share: float, text: str) -> None:
        bar = f'<progress value="{share:.3f}"></progress> <code>{html.escape(text)}</code>'
        shown = {"text/html": bar, "text/plain": text}
        if self._bar is None:
            self._bar = self._display(shown, raw=True, display_id=True)
        else:
            self._bar.update(shown, raw=True)


QUIET = Quiet()


def for_training(quiet: bool) -> Quiet:
    if quiet or sys.stderr is None:
        return QUIET
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        return Notebook(importlib.import_module("IPython.display").display)
    return Terminal()
