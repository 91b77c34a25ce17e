"""Cuts Ultralytics' networks before their flatten and decode, which the C heads do on demand."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from decapod.convert.cut import Classifier, Cut, derives_from, level_outputs
from decapod.convert.errors import ConversionError
from decapod.convert.photo import Photo

LETTERBOX = Photo("letterbox", "opencv-linear", pad_value=114)


def is_ultralytics(module: nn.Module) -> bool:
    return derives_from(module, "ultralytics.nn.tasks.BaseModel")


def head_inputs(model: Any, photo: Tensor) -> list[Tensor]:
    """Runs every layer but the last, and gives what that one reads."""
    *layers, head = model
    made: list[Tensor] = []
    for layer in layers:
        sources = made or [photo]
        many = isinstance(layer.f, list)
        made.append(layer([sources[i] for i in layer.f] if many else sources[layer.f]))
    return [made[index] for index in (head.f if isinstance(head.f, list) else [head.f])]


def _class_names(network: Any, count: int) -> list[str]:
    names = network.names if isinstance(network.names, dict) else dict(enumerate(network.names))
    return [str(names.get(index, index)) for index in range(count)]


class CutDetector(Cut):
    """Gives a map from each of the head's branches, level by level."""

    role = "detector"
    photo = LETTERBOX
    branches: tuple[tuple[str, str], ...] = (("scores", "cv3"), ("boxes", "cv2"))

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.model: Any = network.model
        self.classes = _class_names(network, self.model[-1].nc)
        limits = {"min_score": 0.25, "max_overlap": 0.7, "max_objects": 300}
        agnostic = getattr(network, "class_agnostic", False)
        self.decoding = {"kind": "yolo", "class_agnostic": agnostic, **limits}

    def maps(self, levels: list[Tensor]) -> list[Tensor]:
        branches = [getattr(self.model[-1], part) for _, part in self.branches]
        return [branch[i](level) for i, level in enumerate(levels) for branch in branches]

    def forward(self, photo: Tensor) -> list[Tensor]:
        return self.maps(head_inputs(self.model, photo))

    def outputs(self) -> list[tuple[str, str]]:
        return level_outputs(len(self.model[-1].f), [name for name, _ in self.branches])


class CutSegmenter(CutDetector):
    role = "segmenter"
    branches = (*CutDetector.branches, ("coefficients", "cv4"))

    def maps(self, levels: list[Tensor]) -> list[Tensor]:
        return [*super().maps(levels), self.model[-1].proto(levels[0])]

    def outputs(self) -> list[tuple[str, str]]:
        return [*super().outputs(), ("prototypes", "areas")]


class CutPose(CutDetector):
    role = "pose"
    branches = (*CutDetector.branches, ("keypoints", "cv4"))

    def __init__(self, network: Any) -> None:
        super().__init__(network)
        count = self.model[-1].kpt_shape[0]
        names = next(iter((getattr(network, "kpt_names", None) or {}).values()), ())
        self.keypoints = [str(name) for name in (names if len(names) == count else range(count))]


class _Logits(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, photo: Tensor) -> Tensor:
        head, levels = self.model[-1], head_inputs(self.model, photo)
        features = torch.cat(levels, 1) if len(levels) > 1 else levels[0]
        return head.linear(head.pool(head.conv(features)).flatten(1))


def _classifier_photo(network: Any, size: Sequence[int]) -> Photo | None:
    """As Ultralytics predicts: the checkpoint's transforms if they are for this size."""
    default = Photo("shorter-side" if size[0] == size[1] else "stretch")
    steps = getattr(getattr(network, "transforms", None), "transforms", None)
    trained = getattr(steps[0], "size", size) if steps else ()
    if ([trained] * 2 if isinstance(trained, int) else list(trained)) != list(size) or not steps:
        return default
    kinds = [type(step).__name__ for step in steps]
    filter_ = getattr(getattr(steps[0], "interpolation", None), "value", None)
    known = kinds == ["Resize", "CenterCrop", "ToTensor", "Normalize"]
    if not known or filter_ not in ("bilinear", "bicubic"):
        return None
    fit = "shorter-side" if isinstance(trained, int) else "stretch"
    return Photo(fit, f"pillow-{filter_}").normalised(steps[3].mean, steps[3].std)


def cut_ultralytics(network: Any, size: Sequence[int]) -> Cut:
    head = network.model[-1]
    # By its nearest class of Ultralytics' own: heads that decode otherwise derive from Detect too.
    own = (kind for kind in type(head).__mro__ if kind.__module__.startswith("ultralytics."))
    kind = next(own, type(head)).__name__
    if kind == "Classify":
        classes = _class_names(network, head.linear.out_features)
        return Classifier(_Logits(network.model), _classifier_photo(network, size), classes)
    cuts = {"Detect": CutDetector, "Segment": CutSegmenter, "Pose": CutPose}
    if kind not in cuts or head.end2end or head.reg_max < 2:
        raise ConversionError(
            f"its head, {type(head).__name__}, is not one of YOLOv8's or YOLO11's for detection, "
            "segmentation, pose or classification"
        )
    return cuts[kind](network)
