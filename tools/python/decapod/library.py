"""Finds and loads libdecapod."""

import ctypes
import importlib.metadata
import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlparse

SONAME = "libdecapod.so.0"


def _places() -> Iterator[Path]:
    """The build of the checkout that we are in or were installed from; then beside the program."""
    yield Path(__file__).resolve().parent / ".." / ".." / ".." / "build"
    for package in importlib.metadata.distributions(name="decapod"):
        origin = urlparse(json.loads(package.read_text("direct_url.json") or "{}").get("url", ""))
        if origin.scheme == "file":
            yield Path(unquote(origin.path)) / ".." / ".." / "build"
    if program := shutil.which("decapod"):
        yield Path(program).resolve().parent / ".." / "lib"


def open_library() -> ctypes.CDLL:
    found = (str(place / SONAME) for place in _places() if (place / SONAME).exists())
    try:
        return ctypes.CDLL(os.environ.get("DECAPOD_LIBRARY") or next(found, SONAME))
    except OSError as error:
        advice = "run `make` in the checkout, or set DECAPOD_LIBRARY to its libdecapod.so"
        raise OSError(f"cannot load the decapod library ({error}); {advice}") from None
