"""What a network tells the converter about itself."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

from torch import nn

from decapod.convert.graph import Graph
from decapod.convert.photo import Photo


class Cut(nn.Module):
    """A network cut off where its head in C (nets/heads) takes over.

    `forward` gives the outputs that the head reads. A module brings its own cut by being one, or
    by returning one from a method `decapod_cut`.
    """

    role = "tensors"  # or segmenter, detector, pose, classifier, tracer
    size: Sequence[int] | None = None  # the height and width to convert at, unless told otherwise
    any_size = (
        False  # its outputs are maps, and it runs at any size, not only multiples of its stride
    )
    input_channels: Sequence[int] = (3,)  # of each input that the head makes from a photo
    photo: Photo | None = None
    classes: Sequence[str] = ()
    keypoints: Sequence[str] = ()
    # kind, min_score and max_objects; to suppress objects, max_overlap, max_mask_overlap and
    # class_agnostic; then whatever the head itself reads.
    decoding: Mapping[str, Any] = MappingProxyType({})

    def outputs(self) -> list[tuple[str, str]]:
        """Each output's name, and how much the head will ask for: everywhere, areas or points."""
        return []

    def traced(self) -> nn.Module:
        """The module to convert, whose own names for its layers go into the file."""
        return self

    def label(self, graph: Graph) -> None:
        if outputs := self.outputs():
            for port, (name, demand) in zip(graph.outputs, outputs, strict=True):
                port.name, port.demand = name, demand

    def facts(self, graph: Graph, classes: Sequence[str], photo: Photo | None) -> dict[str, Any]:
        facts: dict[str, Any] = {"role": self.role, "classes": list(classes or self.classes)}
        optional = {
            "keypoints": list(self.keypoints),
            "photo": photo and photo.facts(),
            "head": dict(self.decoding),
        }
        return facts | {key: value for key, value in optional.items() if value}


def level_outputs(levels: int, names: Sequence[str]) -> list[tuple[str, str]]:
    """A detector's: scores everywhere, and the rest only at the cells whose score passes."""
    return [
        (f"{name}{level}", "everywhere" if name == "scores" else "points")
        for level in range(levels)
        for name in names
    ]


class Whole(Cut):
    """All of a network, uncut."""

    def __init__(
        self, network: nn.Module, photo: Photo | None = None, classes: Sequence[str] = ()
    ) -> None:
        super().__init__()
        self.network, self.photo, self.classes = network, photo, classes

    def traced(self) -> nn.Module:
        return self.network


class Classifier(Whole):
    """A network whose first output is a logit for each class."""

    role = "classifier"
    multi_label = False  # its classes do not exclude each other

    def facts(self, graph: Graph, classes: Sequence[str], photo: Photo | None) -> dict[str, Any]:
        count = graph.outputs[0].node.shape[2]
        kind = "sigmoid" if self.multi_label or count == 1 else "softmax"
        names = classes or self.classes or [str(index) for index in range(count)]
        head = {"kind": kind, "min_score": 0, "max_objects": 5}
        return super().facts(graph, names, photo) | {"head": head}


def derives_from(module: nn.Module, path: str) -> bool:
    """As isinstance, without importing a framework that may not be installed."""
    return any(f"{kind.__module__}.{kind.__name__}" == path for kind in type(module).__mro__)
