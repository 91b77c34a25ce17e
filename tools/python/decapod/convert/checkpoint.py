"""`python -m decapod convert`: from a saved module to a model file."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from decapod.convert import mmdetection
from decapod.convert.cut import Cut
from decapod.convert.errors import ConversionError
from decapod.convert.export import export
from decapod.convert.published import load_published

FILE_ENDINGS = (".pt", ".pth", ".ckpt", ".bin", ".safetensors", ".onnx")


def _is_published(path: Path) -> bool:
    """A folder, or what can only be a name on the hub."""
    is_name = len(path.parts) == 2 and not path.is_absolute() and path.suffix not in FILE_ENDINGS
    return path.is_dir() or (is_name and not path.exists())


def _load(path: Path) -> tuple[nn.Module, Any]:
    """The module, and the input size that it was trained at if the file says."""
    if _is_published(path):
        return load_published(path)
    if path.suffix.lower() == ".onnx":
        raise ConversionError("ONNX is not read; give the PyTorch checkpoint that it was made from")
    try:
        saved = torch.load(path, map_location="cpu", weights_only=False, pickle_module=mmdetection)
    except FileNotFoundError:
        raise ConversionError("no such file") from None
    except Exception as cause:
        raise ConversionError(f"PyTorch cannot load it: {cause}") from cause
    if mmdetection.is_rtmdet(saved):
        saved = mmdetection.rtmdet_from(saved)
    if isinstance(saved, nn.Module):
        return saved, saved.size if isinstance(saved, Cut) else None
    module = (saved.get("ema") or saved.get("model")) if isinstance(saved, dict) else None
    if not isinstance(module, nn.Module):
        raise ConversionError(
            "it holds weights but no network; build the module in Python, load them into it and "
            "call decapod.export"
        )
    return module, saved.get("train_args", {}).get("imgsz")


def _example(module: nn.Module, size: Any) -> list[torch.Tensor]:
    if not size:
        raise ConversionError("it does not state its input size; give --size H W")
    height, width = (size, size) if isinstance(size, int) else size
    strides = getattr(module, "stride", None)
    step = int(strides.max()) if isinstance(strides, torch.Tensor) else 1
    if min(height, width) < step or height % step or width % step:
        raise ConversionError(f"height and width must be multiples of {step}")
    first = next((part for part in module.modules() if isinstance(part, nn.Conv2d)), None)
    channels = (
        module.input_channels if isinstance(module, Cut) else [first.in_channels if first else 3]
    )
    seeded = torch.Generator().manual_seed(1)
    patches = [torch.rand(1, count, 12, 12, generator=seeded) for count in channels]
    # Smooth, as photos are.
    return [functional.interpolate(x, (height, width), mode="bilinear") for x in patches]


def convert(
    checkpoint: Path,
    output: Path,
    size: Sequence[int] | None = None,
    inputs: Sequence[Path] = (),
    **settings: Any,
) -> float:
    """As `decapod.export`, for a whole module saved by torch.save or Ultralytics, or RTMDet-Ins."""
    try:
        for made, read in itertools.product(
            (output, settings.get("record")), (checkpoint, *inputs)
        ):
            if made and made.exists() and read.exists() and made.samefile(read):
                raise ConversionError(
                    f"the output would replace {'it' if read is checkpoint else read}"
                )
        given = [torch.from_numpy(np.load(path)) for path in inputs]
        module, trained_size = _load(checkpoint)
        example = given or _example(module, size or trained_size)
        return export(module.float(), example, output, **settings)
    except ConversionError as cause:
        raise ConversionError(f"{checkpoint}: {cause}") from cause
