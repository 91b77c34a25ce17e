"""The papers' networks in PyTorch."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from torch import nn

# Imported on demand: each stands on its own optional framework.
NETWORKS = {
    "crayfish": ("crayfish", "CrayfishYolo"),
    "swin-pose": ("crab", "SwinPose"),
    "yolov5-cbam": ("lobster", "CbamYolo"),
    "view-classifier": ("discriminators", "ViewDiscriminator"),
    "rostrum-classifier": ("discriminators", "RostrumDiscriminator"),
    "rtmdet-ins": ("rtmdet", "RtmDetIns"),
    "centreline": ("centreline", "CentrelineNet"),
    "deeplabcut": ("deeplabcut", "DeepLabCut"),
    "vitpose": ("vitpose", "VitPose"),
}


def build(network: str, **options: Any) -> nn.Module:
    """Return the named network, untrained, at the paper's size unless `options` say otherwise."""
    if network not in NETWORKS:
        raise ValueError(f"unknown network {network!r}; choose from {', '.join(NETWORKS)}")
    module, name = NETWORKS[network]
    built: nn.Module = getattr(importlib.import_module(f"{__name__}.{module}"), name)(**options)
    return built
