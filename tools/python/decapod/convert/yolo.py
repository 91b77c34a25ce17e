"""Cuts an Ultralytics segmenter before its flatten and decode, which the C head does on demand."""

from typing import Any

from torch import Tensor, nn

from decapod.convert.errors import ConversionError

LEVEL_OUTPUTS = (("scores", "everywhere"), ("boxes", "points"), ("coefficients", "points"))


def is_ultralytics(module: nn.Module) -> bool:
    return any(
        (kind.__module__, kind.__name__) == ("ultralytics.nn.tasks", "BaseModel")
        for kind in type(module).__mro__
    )


class CutSegmenter(nn.Module):
    """Gives scores, boxes and coefficients as maps for each level, and then the prototypes."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        head = network.model[-1]
        kinds = {kind.__name__ for kind in type(head).__mro__}
        if "Segment" not in kinds or head.end2end or head.reg_max < 2:
            raise ConversionError(f"its head, {type(head).__name__}, is not a YOLOv8 segmenter's")
        self.model: Any = network.model
        self.classes = [str(network.names[index]) for index in range(head.nc)]
        self.class_agnostic = getattr(network, "class_agnostic", False)

    def forward(self, photo: Tensor) -> list[Tensor]:
        *layers, head = self.model
        made: list[Tensor] = []
        for layer in layers:
            sources = made or [photo]
            many = isinstance(layer.f, list)
            made.append(layer([sources[i] for i in layer.f] if many else sources[layer.f]))
        levels = [made[index] for index in head.f]
        branches = (head.cv3, head.cv2, head.cv4)
        maps = [branch[i](level) for i, level in enumerate(levels) for branch in branches]
        return [*maps, head.proto(levels[0])]

    def outputs(self) -> list[tuple[str, str]]:
        """Each output's name, and how much of it the head will ask for."""
        levels = range(len(self.model[-1].f))
        maps = [(f"{name}{level}", demand) for level in levels for name, demand in LEVEL_OUTPUTS]
        return [*maps, ("prototypes", "areas")]

    def facts(self, pad_to: str) -> dict[str, Any]:
        """Ultralytics' own pre- and post-processing."""
        photo = {"mean": [0] * 3, "deviation": [255] * 3, "bgr": False}
        head = {"min_score": 0.25, "max_overlap": 0.7, "max_objects": 300}
        return {
            "role": "segmenter",
            "classes": self.classes,
            "photo": photo | {"pad_value": 114, "pad_to": pad_to},
            "head": head | {"class_agnostic": self.class_agnostic},
        }
