"""Writes MATLAB's version 5 format, as the "MAT-File Format" manual gives it."""

import struct
import zlib

import numpy as np

INT8, INT32, UINT32, DOUBLE, MATRIX, COMPRESSED = 1, 5, 6, 9, 14, 15
STRUCT_CLASS, DOUBLE_CLASS, COMPLEX_FLAG = 2, 6, 0x800


def element(kind, content):
    return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)


def matrix(name, value):
    """A dict is a struct."""
    if isinstance(value, dict):
        flags, shape = STRUCT_CLASS, (1, 1)
        content = struct.pack("<HHi", INT32, 4, 32)
        content += element(INT8, b"".join(key.encode().ljust(32, b"\0") for key in value))
        content += b"".join(matrix("", field) for field in value.values())
    else:
        parts = [value.real, value.imag] if np.iscomplexobj(value) else [value]
        flags, shape = DOUBLE_CLASS | COMPLEX_FLAG * (len(parts) - 1), value.shape
        content = b"".join(element(DOUBLE, part.astype("<f8").tobytes("F")) for part in parts)
    head = element(UINT32, struct.pack("<II", flags, 0))
    head += element(INT32, struct.pack(f"<{len(shape)}i", *shape))
    return element(MATRIX, head + element(INT8, name.encode()) + content)


def mat_bytes(variables, packed=True):
    frames = [matrix(name, value) for name, value in variables.items()]
    if packed:
        frames = [struct.pack("<II", COMPRESSED, len(z)) + z for z in map(zlib.compress, frames)]
    return b"MATLAB 5.0 MAT-file".ljust(116) + bytes(8) + b"\0\1IM" + b"".join(frames)
