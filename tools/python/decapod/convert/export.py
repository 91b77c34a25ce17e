"""`decapod.export`: lower, fuse, write, check."""

import contextlib
import copy
import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from decapod.convert import file, sizes, verify, yolo
from decapod.convert.errors import ConversionError
from decapod.convert.fuse import fuse, prune
from decapod.convert.graph import Graph
from decapod.convert.lower import lower

# Steps of height and width from the example's size at which a flexible model is checked too.
OTHER_SIZES = ((-1, 2), (3, -2))


@contextlib.contextmanager
def _for_inference(module: nn.Module) -> Iterator[nn.Module]:
    """The module in eval mode, on the CPU, in fp32; the caller's own is left as it was."""
    if any(p.device.type != "cpu" or p.dtype != torch.float32 for p in module.parameters()):
        module = copy.deepcopy(module).cpu().float()
    modes = {part: part.training for part in module.modules()}
    try:
        yield module.eval()
    finally:
        for part, mode in modes.items():
            part.training = mode


def _lowered(module: nn.Module, inputs: tuple[Tensor, ...]) -> Graph:
    graph = lower(module, inputs)
    prune(graph)
    return graph


def _learn_size_step(module: nn.Module, inputs: tuple[Tensor, ...], graph: Graph) -> int:
    """0 if the network runs at the example's size only."""
    size, step = inputs[0].shape[2:], sizes.size_step(graph)
    if any(x.dim() != 4 or x.shape[2:] != size for x in inputs) or size[0] % step or size[1] % step:
        return 0

    def lower_larger(rows: int, columns: int) -> Graph:
        larger = (size[0] + rows * step, size[1] + columns * step)
        return _lowered(module, verify.noise_like(inputs, larger))

    return step if sizes.learn_growth(graph, lower_larger) else 0


def _runs_at_other_sizes(
    path: Path, module: nn.Module, inputs: tuple[Tensor, ...], step: int
) -> bool:
    try:
        for change in OTHER_SIZES:
            sides = zip(inputs[0].shape[2:], change, strict=True)
            size = [max(side + steps * step, 2 * step) for side, steps in sides]
            verify.check(
                path, module, verify.noise_like(inputs, size), verify.FP32_TOLERANCE, noise=True
            )
    except (ConversionError, RuntimeError):
        return False
    return True


def _write_checked(
    path: Path,
    graph: Graph,
    facts: dict[str, Any],
    module: nn.Module,
    inputs: tuple[Tensor, ...],
    fp16: bool,
) -> float:
    file.write(path, graph, facts, fp16=False)
    error = verify.check(path, module, inputs, verify.FP32_TOLERANCE)
    # The example may be blank, and so prove little.
    verify.check(path, module, verify.noise_like(inputs), verify.FP32_TOLERANCE, noise=True)
    if (step := facts["size_step"]) and not _runs_at_other_sizes(path, module, inputs, step):
        facts["size_step"] = 0
    if fp16 or step != facts["size_step"]:
        file.write(path, graph, facts, fp16)
    return verify.check(path, module, inputs, verify.FP16_TOLERANCE) if fp16 else error


def export(
    module: nn.Module,
    example_input: Tensor | Sequence[Tensor],
    path: str | os.PathLike[str],
    *,
    fp16: bool = False,
    classes: Sequence[str] = (),
    note: str = "",
    pad_to: str = "size",
) -> float:
    """Convert `module` and return the engine's largest error, as a share of the largest output.

    Raises ConversionError, and leaves `path` alone, if an operator cannot be lowered or the engine
    disagrees with PyTorch. An Ultralytics segmenter brings its own classes and processing; it pads
    photos to the example's whole size, or with `pad_to="step"` to a multiple of its stride.
    """
    examples = [example_input] if isinstance(example_input, Tensor) else example_input
    if not all(isinstance(x, Tensor) and x.is_floating_point() for x in examples):
        raise ConversionError("the example inputs must be floating-point tensors")
    inputs = tuple(x.detach().cpu().float().contiguous() for x in examples)
    target = Path(path)
    if not target.parent.is_dir():
        raise FileNotFoundError(f"{target}: there is no folder {target.parent}")

    cut = yolo.CutSegmenter(module) if yolo.is_ultralytics(module) else None
    with (
        _for_inference(cut or module) as network,
        tempfile.TemporaryDirectory(prefix=".decapod-", dir=target.parent) as folder,
    ):
        graph = _lowered(network, inputs)
        height, width = inputs[0].shape[2:] if inputs[0].dim() == 4 else (0, 0)
        facts = {"role": "tensors", "note": note, "classes": list(classes), "height": height}
        facts |= {"width": width, "size_step": _learn_size_step(network, inputs, graph)}
        if cut:
            facts |= cut.facts(pad_to)
            for port, (name, demand) in zip(graph.outputs, cut.outputs(), strict=True):
                port.name, port.demand = name, demand
        fuse(graph)
        draft = Path(folder) / target.name
        error = _write_checked(draft, graph, facts, network, inputs, fp16)
        draft.replace(target)
    return error
