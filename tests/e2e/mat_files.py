"""Writes MATLAB's version 5 format, as the "MAT-File Format" manual gives it, and its objects."""

import struct
import zlib
from dataclasses import dataclass

import numpy as np

INT8, INT32, UINT32, MATRIX, COMPRESSED = 1, 5, 6, 14, 15
CELL_CLASS, STRUCT_CLASS, OBJECT_CLASS, CHAR_CLASS, OPAQUE_CLASS = 1, 2, 3, 4, 17
COMPLEX_FLAG = 0x800
# The class and the type of the elements.
NUMBERS = {"u1": (9, 2), "u4": (13, 6), "u8": (15, 13), "f8": (6, 9)}


@dataclass
class Object:
    """Of the old style, as a `network` is."""

    kind: str
    fields: dict


class NewObject(Object):
    """Such as a table. The file keeps its fields apart."""


def cells(items, shape=None):
    """A row, or filled column by column."""
    array = np.empty(len(items), object)
    for i, item in enumerate(items):
        array[i] = item
    return array.reshape(shape or (1, -1), order="F")


def element(kind, content):
    return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)


def opaque(name, kind, content):
    texts = b"".join(element(INT8, it.encode()) for it in (name, "MCOS", kind))
    return element(MATRIX, element(UINT32, struct.pack("<II", OPAQUE_CLASS, 0)) + texts + content)


class Writer:
    def __init__(self):
        self.names, self.objects, self.properties = [], [], []

    def matrix(self, name, value, is_inner=False):
        """A dict is a struct, a list a row of cells, and bytes are a finished element."""
        if isinstance(value, bytes):
            return value
        if isinstance(value, NewObject):
            reference = self.matrix("", self.reference(value))
            return reference if is_inner else opaque(name, value.kind, reference)
        flags, shape, content = self.content(
            cells(value) if type(value) is list else value, is_inner
        )
        head = element(UINT32, struct.pack("<II", flags, 0))
        head += element(INT32, struct.pack(f"<{len(shape)}i", *shape))
        return element(MATRIX, head + element(INT8, name.encode()) + content)

    def content(self, value, is_inner):
        if isinstance(value, Object):
            fields = self.content(value.fields, is_inner)[2]
            return OBJECT_CLASS, (1, 1), element(INT8, value.kind.encode()) + fields
        if isinstance(value, dict):
            content = struct.pack("<HHi", INT32, 4, 32)
            content += element(INT8, b"".join(key.encode().ljust(32, b"\0") for key in value))
            content += b"".join(self.matrix("", it, is_inner) for it in value.values())
            return STRUCT_CLASS, (1, 1), content
        if isinstance(value, str):
            units = value.encode("utf-16le")
            return CHAR_CLASS, (1, len(units) // 2), element(4, units)
        value = np.atleast_2d(value)
        if value.dtype == object:
            items = (self.matrix("", it, is_inner) for it in value.ravel("F"))
            return CELL_CLASS, value.shape, b"".join(items)
        stored = value.dtype.str[1:] if value.dtype.str[1:] in NUMBERS else "f8"
        kind, code = NUMBERS[stored]
        parts = [value.real, value.imag] if np.iscomplexobj(value) else [value]
        content = b"".join(element(code, it.astype("<" + stored).tobytes("F")) for it in parts)
        return kind | COMPLEX_FLAG * (len(parts) - 1), value.shape, content

    def name(self, text):
        self.names.append(text)
        return len(self.names)

    def reference(self, value):
        """Each object gets a class and a list of properties of its own."""
        words = [len(value.fields)]
        for key, field in value.fields.items():
            self.properties.append(self.matrix("", field, True))
            words += [self.name(key), 1, len(self.properties) - 1]
        self.objects.append((self.name(value.kind), words + [0] * (len(words) % 2)))
        return np.array([[0xDD000000, 2, 1, 1, len(self.objects), len(self.objects)]], "u4").T

    def subsystem(self):
        numbers = range(1, len(self.objects) + 1)
        regions = [
            [0] * 4 + [word for kind, _ in self.objects for word in (0, kind, 0, 0)],
            [0] * 2,
            [0] * 6 + [word for it in numbers for word in (it, 0, 0, 0, it, it)],
            [0] * 2 + [word for _, words in self.objects for word in words],
        ]
        names = b"".join(it.encode() + b"\0" for it in self.names)
        names += bytes(-len(names) % 8)
        offsets = 40 + len(names) + 4 * np.cumsum([0, *map(len, regions), 0, 0, 0])
        index = struct.pack("<10I", 4, len(self.names), *offsets) + names
        index += b"".join(np.array(it, "<u4").tobytes() for it in regions)
        kept = [np.frombuffer(index, "u1"), element(MATRIX, b""), *self.properties]
        systems = self.matrix("", {"MCOS": opaque("", "FileWrapper__", self.matrix("", kept))})
        return self.matrix("", np.frombuffer(b"\0\1IM\0\0\0\0" + systems, "u1"))


def mat_bytes(variables, packed=True):
    writer = Writer()
    frames = [writer.matrix(name, value) for name, value in variables.items()]
    if writer.objects:
        frames.append(writer.subsystem())
    if packed:
        frames = [struct.pack("<II", COMPRESSED, len(z)) + z for z in map(zlib.compress, frames)]
    return b"MATLAB 5.0 MAT-file".ljust(116) + bytes(8) + b"\0\1IM" + b"".join(frames)


def column(values):
    return np.reshape(values, (-1, 1))


def table(columns):
    return NewObject("table", {"data": list(columns.values()), "varnames": list(columns)})


def timetable(times, columns):
    fields = {"data": list(columns.values()), "varNames": list(columns), "rowTimes": times}
    return NewObject("timetable", {"any": fields | {"dimNames": ["Time", "Variables"]}})


def datetimes(seconds):
    return NewObject("datetime", {"data": column(seconds) * 1000.0})


def categorical(texts):
    names, codes = np.unique(texts, return_inverse=True)
    fields = {"categoryNames": list(map(str, names)), "codes": column(codes + 1).astype("u1")}
    return NewObject("categorical", fields)


def strings(texts):
    units = "".join(texts).encode("utf-16le")
    words = np.array([1, 2, len(texts), 1, *map(len, texts)], "<u8").tobytes() + units
    return NewObject("string", {"any": np.frombuffer(words + bytes(-len(words) % 8), "<u8")})
