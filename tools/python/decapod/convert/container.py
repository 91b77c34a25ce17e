"""The safetensors file that holds a model: its description, and its tensors as NumPy arrays."""

import json
import shutil
import struct
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from decapod import binding
from decapod.convert.errors import ConversionError

FORMAT_VERSION = 1
PANEL = 16
ALIGNMENT = 64  # the engine reads weights in place, a cache line at a time
TYPES = {"F32": "float32", "F16": "float16", "I8": "int8"}
LONGEST_ENTRY = {"dtype": "F32", "shape": [2**32] * 3, "data_offsets": [2**36] * 2}

Description = dict[str, Any]
Named = tuple[str, NDArray[Any]]


def _read_header(file: BinaryIO) -> dict[str, Any]:
    return json.loads(file.read(*struct.unpack("<Q", file.read(8))))


def encoded_header(header: dict[str, Any], room: int = 0) -> bytes:
    text = json.dumps(header, separators=(",", ":")).encode().ljust(room)
    text += b" " * (-(len(text) + 8) % ALIGNMENT)
    return struct.pack("<Q", len(text)) + text


def _replace_header(file: BinaryIO, header: dict[str, Any], size: int) -> None:
    encoded = encoded_header(header, size - 8)
    assert len(encoded) == size
    file.seek(0)
    file.write(encoded)


def _metadata(description: Description) -> dict[str, Any]:
    text = json.dumps(description, separators=(",", ":"))
    return {"__metadata__": {"decapod_format": str(FORMAT_VERSION), "decapod_model": text}}


def read(path: Path) -> tuple[Description, dict[str, NDArray[Any]]]:
    """Of a file that the engine accepts. The tensors are mapped, not loaded."""
    with path.open("rb") as file:
        header = _read_header(file)
        data = np.asarray(np.memmap(path, np.uint8, "r"))[file.tell() :]
    description = json.loads(header.pop("__metadata__")["decapod_model"])
    return description, {
        name: data[slice(*entry["data_offsets"])]
        .view(TYPES[entry["dtype"]])
        .reshape(entry["shape"])
        for name, entry in header.items()
    }


def _aligned_first(tensors: Iterable[Named]) -> Iterator[Named]:
    """Those whose size would put the next one off its cache line come last."""
    odd = []
    for name, values in tensors:
        if values.nbytes % ALIGNMENT:
            odd.append((name, values))
        else:
            yield name, values
    yield from odd


def write(
    path: Path,
    description: Description,
    names: list[str],
    make: Callable[[str], NDArray[Any]],
    *,
    spare: bool = False,
) -> None:
    """Tensors are made one at a time, so a large network is never in memory twice. The header is
    written last, into the room that was left for it.

    With `spare`, that is enough for `redescribe` to double it.
    """
    kinds = {kind: name for name, kind in TYPES.items()}
    header, end = _metadata(description), 0
    start = len(encoded_header(header | dict.fromkeys(names, LONGEST_ENTRY))) * (2 if spare else 1)
    with path.open("wb") as file:
        file.seek(start)
        for name, values in _aligned_first((name, make(name)) for name in names):
            if not np.isfinite(values).all():
                raise ConversionError(f"{name} holds values that are not finite as {values.dtype}")
            file.write(np.ascontiguousarray(values).data)
            kind, offsets = kinds[values.dtype.name], [end, end + values.nbytes]
            end += values.nbytes
            header[name] = {"dtype": kind, "shape": values.shape, "data_offsets": offsets}
        _replace_header(file, header, start)


def redescribe(path: Path, description: Description) -> None:
    """Makes another model of the same tensors, in place."""
    with path.open("r+b") as file:
        header = _read_header(file) | _metadata(description)
        _replace_header(file, header, file.tell())


def add_self_check(source: Path, target: Path) -> None:
    """Copies a finished model, with a note of what it gives here for `decapod info --check`."""
    with source.open("rb") as old, target.open("wb") as new:
        header = _read_header(old)
        header["__metadata__"]["decapod_check"] = binding.self_check(source)
        new.write(encoded_header(header))
        shutil.copyfileobj(old, new)
