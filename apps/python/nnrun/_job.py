"""A job as a dict, in the keys and the TOML values that the engine reads."""

import datetime
import json
import os
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from . import _core, _rows
from ._columns import checked_text
from ._errors import InputError

_SOURCE_KEYS = ("data.train", "data.validation", "data.test")


def _is_listed(value: object) -> bool:
    return isinstance(value, list | tuple | range) or hasattr(value, "__array__")


def _holds_cells(value: object) -> bool:
    return _rows.is_frame(value) or (_is_listed(value) and not isinstance(value, np.generic))


class Job:
    """Its frames and arrays are lent to the engine, and the sources name them as they do files."""

    def __init__(self, *parts: Mapping[str, Any] | None) -> None:
        self.data: list[_core.Data] = []
        self._loans: dict[str, int] = {}
        self.settings = [
            (str(key), self._toml(value, str(key)))
            for part in parts
            for key, value in (part or {}).items()
            if value is not None
        ]

    def _toml(self, value: Any, key: str) -> str:
        if key in _SOURCE_KEYS:
            value, key = self._lent(value, key), f"{key}'s source"
        if isinstance(value, bool | np.bool_):
            return str(bool(value)).lower()
        if isinstance(value, Integral):
            return str(int(value))
        if isinstance(value, Real):
            return repr(float(value))
        if isinstance(value, str | os.PathLike | datetime.date | np.datetime64):
            text = os.fspath(value) if isinstance(value, os.PathLike) else str(value)
            checked_text(text, f"the job: {key}")
            # TOML's strings are JSON's, but for this one character.
            return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
        if isinstance(value, Mapping):
            members = [
                f"{self._toml(str(name), '')} = {self._toml(member, f'{key}.{name}')}"
                for name, member in value.items()
                if member is not None
            ]
            return "{" + ", ".join(members) + "}"
        if _is_listed(value) and not _rows.is_frame(value):
            if getattr(value, "ndim", 1) == 0:
                return self._toml(value.item(), key)
            return "[" + ", ".join(self._toml(item, key) for item in value) + "]"
        raise InputError(f"the job: {key}: a job has no use for a {type(value).__name__} here")

    def _lent(self, source: Any, key: str) -> Any:
        """The source, with names in place of its frames and arrays."""
        if isinstance(source, list | tuple):
            return [self._lent(each, key) for each in source]
        if not isinstance(source, Mapping):
            return self._lend(source, None, key) if _holds_cells(source) else source
        cells = {name for name, member in source.items() if _holds_cells(member)}
        if "x" in cells and cells <= {"x", "y"} and "file" not in source:
            name = self._lend(source["x"], source.get("y"), key)
            others = {own: it for own, it in source.items() if own not in ("x", "y")}
            return {"x": name, "y": name, **others}
        if cells and len(cells) == len(source) and not cells <= {"file", "join"}:
            return self._lend(source, None, key)
        return {
            name: self._lent(member, key) if name in ("file", "join") else member
            for name, member in source.items()
        }

    def _lend(self, x: Any, y: Any, key: str) -> str:
        role = key.removeprefix("data.")
        count = self._loans[role] = self._loans.get(role, 0) + 1
        name = f"<{role}>" if count == 1 else f"<{role} {count}>"
        self.data.append(_rows.in_memory(x, y, name))
        return name
