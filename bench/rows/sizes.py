"""Every network, whole, at every size that it allows, against ONNX Runtime."""

import numpy as np

import decapod
from bench.arena import Arena
from bench.catalogue import NETWORKS
from bench.tables import (
    Kind,
    Report,
    Row,
    Rows,
    Score,
    at_most_threads,
    beyond_python,
    failures,
    figure,
    markdown,
    over,
    value,
    worst,
)
from bench.turns import race

SIZES = {"160": (160, 160), "320": (320, 320), "288x512": (288, 512), "1280": (1280, 1280)}
MOST_GFLOP = 300


def _resized(tensor: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    rows, columns = (
        np.arange(new) * old // new for new, old in zip(size, tensor.shape[2:], strict=True)
    )
    return np.ascontiguousarray(tensor[:, :, rows[:, None], columns])


def measure(arena: Arena, name: str) -> Row:
    model, folder, row = decapod.load(arena.model(name), 1), arena.scratch("inputs"), Row()
    for title, size in ({"own": NETWORKS[name].size} | SIZES).items():
        tensors = {folder / path.name: _resized(np.load(path), size) for path in arena.inputs(name)}
        try:
            gflop = row[f"gflop {title}"] = (
                sum(x.flops for x in model.steps(*tensors.values())) / 1e9
            )
        except decapod.DecapodError:
            if title == "own":
                raise
            continue
        if gflop > MOST_GFLOP and title != "own":
            continue
        for path, tensor in tensors.items():
            np.save(path, tensor)
        inputs, free = list(tensors), arena.cache / name / "free.onnx"
        entrants = {
            "decapod": arena.worker(
                "decapod", name, inputs=inputs, **({} if title == "own" else {"like": None})
            ),
            "onnxruntime": arena.worker(
                "onnxruntime", name, inputs=inputs, model=free, like="decapod"
            ),
        }
        row |= {
            f"{key} {title}": x for key, x in race(entrants, arena.seconds / 4, rounds=3).items()
        }
    return row


def _against_peer(row: Row, title: str) -> Score:
    return Score(title, over(value(row, f"onnxruntime {title}"), value(row, f"decapod {title}")), 1)


def _cell(row: Row, title: str) -> str:
    if f"decapod {title}" not in row:
        return "left out" if f"gflop {title}" in row else ""
    return str(_against_peer(row, title)) or "cannot run"


def _growth(row: Row) -> list[Score]:
    """How much more arithmetic 1280 is than 320, over how much more time and memory it takes."""
    arithmetic = over(row.get("gflop 1280"), row.get("gflop 320"))
    large, small = row.get("decapod 1280"), row.get("decapod 320")
    time = over(value(row, "decapod 1280"), value(row, "decapod 320"))
    return [
        Score("", over(arithmetic, cost), 1)
        for cost in (time, over(beyond_python(large), beyond_python(small)))
    ]


def report(rows: Rows) -> Report:
    rows, titles = at_most_threads(rows), ["own", *SIZES]
    lines = [
        [
            f"`{name}`",
            "x".join(map(str, NETWORKS[name].size)),
            figure(value(row, "decapod own")),
            *(_cell(row, title) for title in titles),
            *_growth(row),
        ]
        for name, _, row in rows
    ]
    table = markdown(
        ["Network", "Own size", "ms", "Ratio", *SIZES, "Time's growth", "Memory's"], lines
    )
    scores = worst(
        "Any network and size", (_against_peer(row, x) for *_, row in rows for x in titles)
    )
    scores += worst("Growth from 320 to 1280", (x for *_, row in rows for x in _growth(row)))
    return Report({"sizes": table + failures(rows)}, scores)


NAMES = [name for name in NETWORKS if name != "centreline-crop"]
KIND = Kind(NAMES, lambda name: {name: ["model", "free"]}, measure, report)
