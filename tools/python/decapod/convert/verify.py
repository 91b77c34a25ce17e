"""Runs a model file in the C engine against PyTorch."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.utils import _pytree as pytree

from decapod import binding
from decapod.convert.errors import ConversionError

# Shares of each output's largest value.
FP32_TOLERANCE = 1e-4
FP16_TOLERANCE = 2e-2


def noise_like(inputs: Sequence[Tensor], size: Sequence[int] = ()) -> tuple[Tensor, ...]:
    """Seeded noise over each input's range, with its last two dims replaced by `size` if given."""
    seeded = torch.Generator().manual_seed(0)
    made = []
    for example in inputs:
        low, high = example.aminmax()
        noise = torch.rand((*example.shape[: example.dim() - len(size)], *size), generator=seeded)
        made.append(low + noise * (high - low if high > low else 1))
    return tuple(made)


@torch.no_grad()
def check(path: Path, module: nn.Module, trials: list[tuple[Tensor, ...]], limit: float) -> float:
    """Returns the largest error, or raises if that is over `limit`."""
    worst = 0.0
    try:
        model = binding.load(path)
        found = [model(*(x.numpy() for x in inputs)) for inputs in trials]
    except binding.DecapodError as cause:
        reason = str(cause).removeprefix(f"{path}: ")
        raise ConversionError(f"the engine refuses the result: {reason}") from None
    for inputs, outputs in zip(trials, found, strict=True):
        results = pytree.tree_leaves(module(*(x.clone() for x in inputs)))
        expected = [result for result in results if isinstance(result, Tensor)]
        if [list(x.shape) for x in expected] != [list(x.shape) for x in outputs]:
            raise ConversionError("the engine's outputs have other shapes than PyTorch's")
        for index, (ours, theirs) in enumerate(zip(outputs, expected, strict=True)):
            if not theirs.isfinite().all():
                raise ConversionError(f"PyTorch gives NaN or infinity in output {index}")
            gap = float((torch.from_numpy(ours) - theirs).abs().max())
            error = gap / max(float(theirs.abs().max()), torch.finfo(torch.float32).tiny)
            if not error <= limit:
                raise ConversionError(
                    f"the engine and PyTorch disagree: output {index} is off by {error:.2g} of its "
                    f"largest value, and {limit:g} is allowed"
                )
            worst = max(worst, error)
    return worst
