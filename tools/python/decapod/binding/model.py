"""A model file in the C engine."""

import dataclasses
import functools
import os
import threading
import weakref
from ctypes import byref, c_double, c_void_p
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from decapod.binding.arrays import as_arrays, as_image, as_rgb, as_subject, view
from decapod.binding.native import (
    Array,
    DecapodError,
    Message,
    Object,
    Objects,
    RunnerOptions,
    call,
    library,
)

ISAS = ("best", "portable", "avx2", "avxvnni", "avx512", "avx512vnni", "neon", "neondot")
SUBJECT_PARTS = ("box", "mask", "depths")
# They are shown an animal, or take the photo for one.
ONE_ANIMAL_HEADS = ("centreline", "centreline-crop", "deeplabcut", "vitpose")


@dataclasses.dataclass
class Found:
    """An object in a photo, or one of a classifier's likeliest classes."""

    class_index: int
    score: float
    box: list[float]  # x1, y1, x2, y2
    patch: NDArray[np.bool_] | None = None  # the part of the mask that holds anything
    keypoints: NDArray[np.float32] | None = None  # x, y and score for each
    corner: tuple[int, int] = (0, 0)  # the patch's x and y
    photo_size: tuple[int, ...] = ()  # height and width; by default the patch's

    @functools.cached_property
    def mask(self) -> NDArray[np.bool_] | None:
        """Of the whole photo. It is made when asked for, as a crowd's would outlast the network."""
        if self.patch is None:
            return None
        (x, y), (height, width) = self.corner, self.patch.shape
        whole = np.zeros(self.photo_size or self.patch.shape, np.bool_)
        whole[y : y + height, x : x + width] = self.patch
        return whole


@dataclasses.dataclass
class Step:
    """A node of the model, as the engine runs it."""

    kernel: str
    shape: list[int]  # height, width, channels
    flops: float


def _free(model: c_void_p, runner: c_void_p) -> None:
    library().dp_runner_free(runner)
    library().dp_model_free(model)


def _found(item: Object, size: tuple[int, ...], keypoint_count: int) -> Found:
    found = Found(item.class_index, item.score, list(item.box))
    if item.mask.pixels:
        x, y, width, height = item.mask.window
        found.patch = view(item.mask.pixels, "b1", (height, width)).copy()
        found.corner, found.photo_size = (x, y), size
    if item.keypoints:
        found.keypoints = view(item.keypoints, "f4", (keypoint_count, 3)).copy()
    return found


class Model:
    """A model file in the C engine. Call it with arrays in PyTorch's shape and order."""

    def __init__(
        self, path: str | os.PathLike[str], threads: int = 0, isa: str = "best", dense: bool = False
    ) -> None:
        if isa not in ISAS:
            raise DecapodError(f"unknown instruction set {isa!r}; choose from {', '.join(ISAS)}")
        model, self._runner = c_void_p(), c_void_p()
        self._lock = threading.Lock()  # a runner serves one caller at a time
        call("dp_model_open", os.fsencode(path), byref(model))
        weakref.finalize(self, _free, model, self._runner)
        options = RunnerOptions(threads, ISAS.index(isa), dense)
        call("dp_runner_create", model, byref(options), byref(self._runner))
        info = library().dp_model_describe(model).contents
        self.hash: str = info.hash.decode()
        self.classes: list[str] = [name.decode() for name in info.class_names[: info.class_count]]
        self.keypoints: list[str] = [
            name.decode() for name in info.keypoint_names[: info.keypoint_count]
        ]
        self.int8_report: str = info.int8_report.decode()
        self._input_count: int = info.input_count
        self._output_count: int = info.output_count
        self._node_count: int = info.node_count

    @property
    def reads(self) -> list[str]:
        """Which of `detect`'s box, mask and depths the model has a use for."""
        sets = range(1 << len(SUBJECT_PARTS))
        check = library().dp_check_subject
        most = max(parts for parts in sets if check(self._runner, parts, Message()) == 0)
        return [name for bit, name in enumerate(SUBJECT_PARTS) if most >> bit & 1]

    def __call__(self, *inputs: ArrayLike) -> list[NDArray[np.float32]]:
        arrays = [np.asarray(array, np.float32, order="C") for array in inputs]
        described = as_arrays(arrays)
        with self._lock:
            call("dp_runner_accept", self._runner, described, len(arrays))
            shapes = (
                library().dp_runner_output(self._runner, i) for i in range(self._output_count)
            )
            outputs = [np.empty(shape.dims[: shape.rank], np.float32) for shape in shapes]
            call("dp_run", self._runner, described, len(arrays), as_arrays(outputs))
        return outputs

    def steps(self, *inputs: ArrayLike) -> list[Step]:
        """How the engine would run inputs of these shapes."""
        arrays = [np.asarray(array, np.float32) for array in inputs]
        with self._lock:
            call("dp_runner_accept", self._runner, as_arrays(arrays), len(arrays))
            steps = [library().dp_runner_step(self._runner, i) for i in range(self._node_count)]
        return [Step(step.kernel.decode(), list(step.shape), step.flops) for step in steps]

    def _objects(
        self, function: str, size: tuple[int, ...], min_score: float | None, *arguments: Any
    ) -> list[Found]:
        objects, least = Objects(), c_double(-1 if min_score is None else min_score)
        with self._lock:
            call(function, self._runner, *arguments, least, byref(objects))
        try:
            return [
                _found(item, size, len(self.keypoints)) for item in objects.items[: objects.count]
            ]
        finally:
            library().dp_objects_free(byref(objects))

    def detect(
        self,
        photo: ArrayLike,
        min_score: float | None = None,
        *,
        box: ArrayLike | None = None,
        mask: ArrayLike | None = None,
        depths: ArrayLike | None = None,
    ) -> list[Found]:
        """The objects in an RGB photo, or its likeliest classes, the surest first.

        ViTPose looks at the animal in `box`, with `depths`; the centreline network at `mask`'s.
        """
        pixels = as_rgb(photo)
        image, subject = as_image(pixels), as_subject(pixels.shape[:2], box, mask, depths)
        return self._objects(
            "dp_examine", pixels.shape[:2], min_score, byref(image), byref(subject)
        )

    def detect_in_tensors(self, *inputs: ArrayLike, min_score: float | None = None) -> list[Found]:
        """As `detect`, from the network's inputs. Places are in their pixels."""
        arrays = [np.asarray(array, np.float32, order="C") for array in inputs]
        described = as_arrays(arrays)
        with self._lock:  # refuses another count or shape
            call("dp_runner_accept", self._runner, described, len(arrays))
        size = arrays[0].shape[-2:]
        return self._objects("dp_detect_in_tensor", size, min_score, described, *size[::-1])

    def inputs_for(
        self,
        photo: ArrayLike,
        *,
        box: ArrayLike | None = None,
        mask: ArrayLike | None = None,
        depths: ArrayLike | None = None,
    ) -> list[NDArray[np.float32]]:
        """The tensors that `detect` would give the network."""
        pixels, tensors = as_rgb(photo), (Array * self._input_count)()
        image, subject = as_image(pixels), as_subject(pixels.shape[:2], box, mask, depths)
        try:
            with self._lock:
                call("dp_subject_to_tensors", self._runner, byref(image), byref(subject), tensors)
            return [view(x.values, "f4", x.dims[: x.rank]).copy() for x in tensors]
        finally:
            for tensor in tensors:
                library().free(c_void_p(tensor.values))

    def prepare(self, photo: ArrayLike) -> NDArray[np.float32]:
        """The network's input for an RGB photo."""
        return self.inputs_for(photo)[0]


def load(
    path: str | os.PathLike[str], threads: int = 0, isa: str = "best", dense: bool = False
) -> Model:
    """Open a model file. With `threads` at 0 it takes the fast cores that the process may use.

    With `dense`, `detect` computes all of the network, for the same objects.
    """
    return Model(path, threads, isa, dense)
