"""`python -m decapod convert`: from a saved module to a model file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.nn import functional

from decapod.convert.errors import ConversionError
from decapod.convert.export import export


def _load(path: Path) -> tuple[nn.Module, Any]:
    """The module, and the input size that it was trained at if the file says."""
    try:
        saved = torch.load(path, map_location="cpu", weights_only=False)
    except FileNotFoundError:
        raise ConversionError("no such file") from None
    except Exception as cause:
        raise ConversionError(f"PyTorch cannot load it: {cause}") from cause
    if isinstance(saved, nn.Module):
        return saved, None
    module = (saved.get("ema") or saved.get("model")) if isinstance(saved, dict) else None
    if not isinstance(module, nn.Module):
        raise ConversionError(
            "it holds weights but no network; build the module in Python, load them into it and "
            "call decapod.export"
        )
    return module, saved.get("train_args", {}).get("imgsz")


def _example(module: nn.Module, size: Any) -> torch.Tensor:
    if not size:
        raise ConversionError("it does not state its input size; give --size H W")
    height, width = (size, size) if isinstance(size, int) else size
    strides = getattr(module, "stride", None)
    step = int(strides.max()) if isinstance(strides, torch.Tensor) else 1
    if min(height, width) < step or height % step or width % step:
        raise ConversionError(f"height and width must be multiples of {step}")
    first = next((part for part in module.modules() if isinstance(part, nn.Conv2d)), None)
    seeded = torch.Generator().manual_seed(1)
    patches = torch.rand(1, first.in_channels if first else 3, 12, 12, generator=seeded)
    return functional.interpolate(
        patches, (height, width), mode="bilinear"
    )  # smooth, as photos are


def convert(
    checkpoint: Path, output: Path, size: Sequence[int] | None = None, **settings: Any
) -> float:
    """As `decapod.export`, for a whole module saved by torch.save or by Ultralytics."""
    try:
        if output.exists() and checkpoint.exists() and output.samefile(checkpoint):
            raise ConversionError("the output would replace it")
        module, trained_size = _load(checkpoint)
        return export(module.float(), _example(module, size or trained_size), output, **settings)
    except ConversionError as cause:
        raise ConversionError(f"{checkpoint}: {cause}") from cause
