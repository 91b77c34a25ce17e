"""A thin ctypes binding to libdecapod."""

import ctypes
import functools
import os
import threading
import weakref
from ctypes import POINTER, byref, c_bool, c_char, c_char_p, c_int, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

ISAS = ("best", "portable", "avx2", "avx512", "neon")
MAX_RANK = 6


class DecapodError(ValueError):
    """The engine refused a file or an input; the message says why."""


class _Array(ctypes.Structure):
    _fields_ = (("rank", c_int), ("dims", c_int * MAX_RANK), ("values", c_void_p))


class _RunnerOptions(ctypes.Structure):
    _fields_ = (("threads", c_int), ("isa", c_int), ("dense", c_bool), ("trace", c_void_p))


class _ModelInfo(ctypes.Structure):
    _fields_ = (
        ("role", c_int),
        ("role_name", c_char_p),
        ("note", c_char_p),
        ("hash", c_char_p),
        ("class_count", c_int),
        ("class_names", POINTER(c_char_p)),
        ("input_count", c_int),
        ("output_count", c_int),
    )


@functools.cache
def _library() -> ctypes.CDLL:
    """$DECAPOD_LIBRARY, else the build of the checkout that we are in, else the installed one."""
    checkouts = [*Path(__file__).resolve().parents[3:4]]
    built = [str(p) for root in checkouts if (p := root / "build" / "libdecapod.so").exists()]
    name = os.environ.get("DECAPOD_LIBRARY") or next(iter(built), "libdecapod.so.0")
    try:
        library = ctypes.CDLL(name)
    except OSError as error:
        advice = "run `make install`, or set DECAPOD_LIBRARY to build/libdecapod.so"
        raise OSError(f"cannot load the decapod library ({error}); {advice}") from None
    library.dp_model_describe.restype = POINTER(_ModelInfo)
    library.dp_runner_output.restype = _Array
    return library


def _call(function: str, *arguments: Any) -> None:
    message = (c_char * 512)()
    if getattr(_library(), function)(*arguments, message) != 0:
        raise DecapodError(message.value.decode(errors="replace"))


def _free(model: c_void_p, runner: c_void_p) -> None:
    _library().dp_runner_free(runner)
    _library().dp_model_free(model)


def _describe(arrays: list[NDArray[np.float32]]) -> "ctypes.Array[_Array]":
    if any(array.ndim > MAX_RANK or max(array.shape, default=0) >> 31 for array in arrays):
        raise DecapodError(f"an array is too large, or has more than {MAX_RANK} dimensions")
    return (_Array * len(arrays))(*(_Array(a.ndim, a.shape, a.ctypes.data) for a in arrays))


class Model:
    """A model file in the C engine. Call it with arrays in PyTorch's shape and order."""

    def __init__(self, path: str | os.PathLike[str], threads: int = 0, isa: str = "best") -> None:
        if isa not in ISAS:
            raise DecapodError(f"unknown instruction set {isa!r}; choose from {', '.join(ISAS)}")
        model, self._runner = c_void_p(), c_void_p()
        self._lock = threading.Lock()  # a runner serves one caller at a time
        _call("dp_model_open", os.fsencode(path), byref(model))
        weakref.finalize(self, _free, model, self._runner)
        options = _RunnerOptions(threads, ISAS.index(isa))
        _call("dp_runner_create", model, byref(options), byref(self._runner))
        info = _library().dp_model_describe(model).contents
        self.hash: str = info.hash.decode()
        self.classes: list[str] = [name.decode() for name in info.class_names[: info.class_count]]
        self._output_count: int = info.output_count

    def __call__(self, *inputs: ArrayLike) -> list[NDArray[np.float32]]:
        arrays = [np.asarray(array, np.float32, order="C") for array in inputs]
        described = _describe(arrays)
        with self._lock:
            _call("dp_runner_accept", self._runner, described, len(arrays))
            shapes = (
                _library().dp_runner_output(self._runner, i) for i in range(self._output_count)
            )
            outputs = [np.empty(shape.dims[: shape.rank], np.float32) for shape in shapes]
            _call("dp_run", self._runner, described, len(arrays), _describe(outputs))
        return outputs


def load(path: str | os.PathLike[str], threads: int = 0, isa: str = "best") -> Model:
    """Open a model file. With `threads` at 0 it uses every core that the process may."""
    return Model(path, threads, isa)
