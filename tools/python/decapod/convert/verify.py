"""Runs a model file in the C engine against PyTorch."""

import copy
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
ROUNDING_MARGIN = 10
NOISE_DRAWS = 3


def noise_like(
    inputs: Sequence[Tensor], size: Sequence[int] = (), seed: int = 0
) -> tuple[Tensor, ...]:
    """Seeded noise over each input's range, with its last two dims replaced by `size` if given."""
    seeded = torch.Generator().manual_seed(seed)
    made = []
    for example in inputs:
        low, high = example.aminmax()
        noise = torch.rand((*example.shape[: example.dim() - len(size)], *size), generator=seeded)
        made.append(low + noise * (high - low if high > low else 1))
    return tuple(made)


def _results(module: nn.Module, inputs: Sequence[Tensor]) -> list[Tensor]:
    results = pytree.tree_leaves(module(*(x.clone() for x in inputs)))
    return [result for result in results if isinstance(result, Tensor)]


def _error(found: Sequence[Tensor], expected: Sequence[Tensor]) -> tuple[float, int]:
    """The largest gap as a share of its output's largest value, and which output has it."""
    if [x.shape for x in found] != [x.shape for x in expected]:
        raise ConversionError("the engine's outputs have other shapes than PyTorch's")
    errors = [
        float((a - b).abs().max().nan_to_num(torch.inf) / b.abs().max().clamp(min=1e-30))
        for a, b in zip(found, expected, strict=True)
    ]
    return max(errors), errors.index(max(errors))


def _own_rounding(module: nn.Module, inputs: Sequence[Tensor], expected: list[Tensor]) -> float:
    """How far PyTorch in fp32 is from PyTorch in fp64."""
    exact = _results(copy.deepcopy(module).double(), [x.double() for x in inputs])
    return _error(expected, exact)[0]


@torch.no_grad()
def check(
    path: Path, module: nn.Module, inputs: Sequence[Tensor], limit: float, *, noise: bool = False
) -> float:
    """Returns the error, or raises if that is over `limit`.

    Noise can drive a network where it magnifies every rounding. There the engine need only stay
    about as near to PyTorch as PyTorch stays to itself in double precision.
    """
    try:
        found = binding.load(path)(*(x.numpy() for x in inputs))
    except binding.DecapodError as cause:
        reason = str(cause).removeprefix(f"{path}: ")
        raise ConversionError(f"the engine refuses the result: {reason}") from None
    expected = _results(module, inputs)
    if not all(output.isfinite().all() for output in expected):
        if noise:
            return 0.0
        raise ConversionError("PyTorch gives NaN or infinity for the example input")
    error, output = _error([torch.from_numpy(array) for array in found], expected)
    if noise and error > limit:
        limit = max(limit, ROUNDING_MARGIN * _own_rounding(module, inputs, expected))
    if not error <= limit:
        raise ConversionError(
            f"the engine and PyTorch disagree: output {output} is off by {error:.2g} of its "
            f"largest value, and {limit:.2g} is allowed"
        )
    return error


def check_on_noise(
    path: Path, module: nn.Module, inputs: Sequence[Tensor], size: Sequence[int] = ()
) -> None:
    """Magnified roundings are erratic, so a failure is tried again. A fault fails every draw."""
    for seed in range(NOISE_DRAWS):
        try:
            check(path, module, noise_like(inputs, size, seed), FP32_TOLERANCE, noise=True)
        except ConversionError:
            if seed == NOISE_DRAWS - 1:
                raise
        else:
            return
