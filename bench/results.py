"""The file of results, written again after every row."""

import json
import os
import re
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from bench.arena import PEERS, Arena
from bench.tables import Row, Rows

VERSION = 1


def describe_machine(arena: Arena) -> dict[str, str]:
    """What has to stay the same for rows to share a table."""
    facts = dict(re.findall(r"^(.*?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    cpu = facts.get("model name", os.uname().machine)
    if "cpu family" in facts:
        cpu += f" (family {facts['cpu family']}, model {facts['model']})"
    if "hypervisor" in facts.get("flags", ""):
        cpu += " in a virtual machine"
    packages = PEERS | {"pnnx": "pnnx", "ultralytics": "Ultralytics", "numpy": "NumPy"}
    blas, ours = np.show_config(mode="dicts")["Build Dependencies"]["blas"], arena.ask("info")
    versions = {"decapod": ours["version"]} | {
        title: version(name) for name, title in packages.items()
    }
    return {"cpu": cpu, "isa": ours["isa"], **versions, "its OpenBLAS": blas["version"]}


class Results:
    def __init__(self, path: Path) -> None:
        self.path = path
        empty = {"version": VERSION, "machine": {}, "rows": {}}
        self._all: dict[str, Any] = json.loads(path.read_text()) if path.exists() else empty
        if self._all.get("version") != VERSION:
            raise SystemExit(f"{path}: not a file of results of version {VERSION}")

    @property
    def machine(self) -> dict[str, str]:
        return self._all["machine"]

    def claim(self, machine: dict[str, str]) -> None:
        if self._all["rows"] and machine != self.machine:
            raise SystemExit(
                f"{self.path} is of another CPU or other versions; remove it, or give --results"
            )
        self._all["machine"] = machine

    def add(self, kind: str, name: str, threads: int, row: Row) -> None:
        self._all["rows"].setdefault(kind, {}).setdefault(name, {})[str(threads)] = row
        self._save()

    def drop(self, kind: str, name: str, threads: int) -> None:
        """So that an earlier figure does not stand in for a row that failed."""
        self._all["rows"].get(kind, {}).get(name, {}).pop(str(threads), None)
        self._save()

    def _save(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        draft = self.path.with_suffix(".partial")
        draft.write_text(json.dumps(self._all, indent=1))
        draft.replace(self.path)

    def rows(self, kind: str, names: list[str]) -> Rows:
        """By threads, the most first, then in the order of `names`."""
        stored = self._all["rows"].get(kind, {})
        rows = [(name, int(n), row) for name in names for n, row in stored.get(name, {}).items()]
        return sorted(rows, key=lambda row: -row[1])
