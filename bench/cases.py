"""What is timed. Weights are random, since their values do not change a dense network's time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

import decapod
from bench.planting import plant_one_animal
from decapod.convert.yolo import CutSegmenter, cut_ultralytics


@dataclass
class Case:
    title: str
    module: nn.Module  # for decapod
    network: nn.Module  # for the peers: the same layers, without any decoding
    inputs: tuple[Tensor, ...]
    objects: int | None = None  # how many decapod must find; None for a dense run


def _photos(count: int, channels: int, size: tuple[int, int]) -> Tensor:
    return functional.interpolate(torch.rand(count, channels, 40, 40), size, mode="bilinear")


def _settle(module: nn.Module, channels: list[int], size: tuple[int, int]) -> tuple[Tensor, ...]:
    """Sets batch norm's statistics so that values neither vanish nor blow up; gives an input."""
    norms = [part for part in module.modules() if isinstance(part, nn.BatchNorm2d)]
    batch = [_photos(2, count, size) for count in channels]
    module.eval()
    for norm in norms:
        norm.train().momentum = 1.0
    if norms:
        with torch.no_grad():
            module(*batch)
    for norm in norms:  # two photos say little of the spread after a global mean
        assert norm.running_var is not None
        norm.eval().running_var = norm.running_var + 0.01
    return tuple(x[:1] for x in batch)


def _papers(name: str, **options: Any) -> nn.Module:
    network: Any = decapod.networks.build(name, **options)
    if hasattr(network, "decapod_cut"):
        return network.decapod_cut().traced()
    return cut_ultralytics(network, (640, 640)) if name == "swin-pose" else network


def _torchvision(name: str) -> nn.Module:
    from torchvision.models import get_model

    segments = name.startswith(("deeplab", "lraspp"))
    return get_model(name, **({"weights_backbone": None} if segments else {}))


def _ultralytics(name: str) -> nn.Module:
    from ultralytics import YOLO

    return cut_ultralytics(YOLO(f"{name}.yaml").model, (224, 224)).traced()


def _timm(name: str) -> nn.Module:
    import timm

    return timm.create_model(name.removeprefix("timm-"))


def _transformers(name: str) -> nn.Module:
    import transformers

    if name == "hf-vit-base":
        return transformers.ViTForImageClassification(transformers.ViTConfig(num_labels=1000))
    small = transformers.Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518)
    return transformers.Dinov2Model(small)


def _smp(name: str) -> nn.Module:
    import segmentation_models_pytorch

    return segmentation_models_pytorch.create_model(name.removeprefix("smp-"), encoder_weights=None)


def _vitpose(name: str) -> nn.Module:
    return _papers("vitpose", scale=name.removeprefix("vitpose-"))


YOLOS = ("yolov8n", "yolo11n")
CLASSIFIERS = (
    "resnet50 resnext50_32x4d mobilenet_v2 mobilenet_v3_small efficientnet_b0 shufflenet_v2_x1_0 "
    "densenet121 regnet_y_800mf convnext_tiny swin_t vit_b_16"
)
# A builder, its input's size and channels, and the names that it takes.
FAMILIES: list[tuple[Callable[[str], nn.Module], tuple[int, int], list[int], list[str]]] = [
    (_papers, (640, 640), [3], ["swin-pose", "rtmdet-ins", "yolov5-cbam", "deeplabcut"]),
    (_papers, (480, 864), [3, 1], ["centreline"]),
    (_vitpose, (256, 192), [4], ["vitpose-s", "vitpose-b"]),
    (_torchvision, (224, 224), [3], CLASSIFIERS.split()),
    (_torchvision, (384, 512), [3], ["deeplabv3_resnet50", "lraspp_mobilenet_v3_large"]),
    (_timm, (224, 224), [3], ["timm-resnet50"]),
    (_transformers, (224, 224), [3], ["hf-vit-base", "hf-dinov2-small"]),
    (_ultralytics, (640, 640), [3], [y + task for y in YOLOS for task in ("", "-seg", "-pose")]),
    (_ultralytics, (224, 224), [3], [f"{yolo}-cls" for yolo in YOLOS]),
    (_smp, (384, 512), [3], ["smp-unet", "smp-deeplabv3plus"]),
]
NAMES = ["crayfish", *(name for *_, names in FAMILIES for name in names)]


def _crayfish() -> Case:
    module = decapod.networks.build("crayfish")
    network = CutSegmenter(module)
    (photo,) = _settle(network, [3], (640, 640))
    plant_one_animal(network, photo, share=1 / 5)
    return Case("Crayfish-YOLO 640x640, one animal", module, network, (photo,), objects=1)


def build_case(name: str) -> Case:
    if name == "crayfish":
        return _crayfish()
    for build, size, channels, names in FAMILIES:
        if name in names:
            network = build(name)
            inputs = _settle(network, channels, size)
            return Case(f"{name} {size[0]}x{size[1]}", network, network, inputs)
    raise ValueError(f"unknown case {name!r}; choose from {', '.join(NAMES)}")
