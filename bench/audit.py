"""What the audit costs: `python -m bench.audit [CASE] [--threads N]`, after `make`."""

import argparse
import copy
import resource
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from PIL import Image

import decapod
from bench.cases import build_case, settle
from bench.catalogue import NETWORKS, object_counts
from bench.planting import plant

ROUNDS = 9


def _cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def _seconds(work: Callable[[], object]) -> tuple[float, float]:
    """On the clock, and of CPU time."""
    wall, cpu = time.perf_counter(), _cpu_seconds()
    work()
    return time.perf_counter() - wall, _cpu_seconds() - cpu


def _compare(
    title: str, ours: Callable[[], object], base: Callable[[], object], rounds: int
) -> None:
    turns = [(*_seconds(ours), *_seconds(base)) for _ in range(rounds)]
    wall, cpu, base_wall, base_cpu = map(statistics.median, zip(*turns, strict=True))
    print(f"{title}: {wall:.3f} s against {base_wall:.3f} s, {wall / base_wall:.2f} times", end="")
    print(f"; CPU time {cpu:.3f} s against {base_cpu:.3f} s, {cpu / base_cpu:.2f} times")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.audit")
    parser.add_argument("case", nargs="?", default="crayfish", choices=NETWORKS)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--build", type=Path, default=Path("build"))
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    case, folder = build_case(options.case), options.build / "bench-audit" / options.case
    torch.set_grad_enabled(False)
    settle(case)
    if objects := object_counts(options.case):
        plant(case.module, objects[0])
    folder.mkdir(parents=True, exist_ok=True)
    model, record = folder / "model.safetensors", folder / "record"
    module, role = (case.module, None) if objects else (case.network, "tensors")
    decapod.export(module, case.inputs, model, role=role)
    inputs = [folder / f"input{index}.npy" for index in range(len(case.inputs))]
    for path, tensor in zip(inputs, case.inputs, strict=True):
        np.save(path, tensor.numpy())

    def program(verb: str, *arguments: str | Path) -> Callable[[], object]:
        command = [
            options.build / "decapod",
            verb,
            model,
            *arguments,
            f"--threads={options.threads}",
        ]
        return lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    print(options.case)
    raw = program("run", *inputs, "--tensors", "/dev/null")
    _compare("--record and run, dense", program("audit", *inputs, "--record", record), raw, ROUNDS)
    if objects:
        pixels = (case.inputs[0][0].permute(1, 2, 0) * 255).round().byte().numpy()
        Image.fromarray(pixels).save(photo := folder / "photo.png")
        recording = program("audit", photo, "--record", record)
        _compare("--record and run, by regions", recording, program("run", photo), ROUNDS)
    exact, doubles = copy.deepcopy(case.network).double(), [x.double() for x in case.inputs]
    exact(*doubles)
    _compare(
        "check and PyTorch in fp64, dense", program("audit", *inputs), lambda: exact(*doubles), 1
    )


if __name__ == "__main__":
    main()
