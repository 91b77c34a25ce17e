"""`make bench`: measures the chosen rows into a file of results, and prints their tables."""

import argparse
import os
import re
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from bench import cache, page
from bench.arena import Arena
from bench.results import Results, describe_machine
from bench.rows import GROUPS, KINDS

PAGE = Path(__file__).resolve().parents[1] / "docs" / "speed.md"
Choice = list[tuple[str, str]]  # kinds and names


def choose(words: Sequence[str]) -> Choice:
    """Words name groups or kinds, by default the table; the other words narrow those to rows."""
    kinds = [kind for word in words for kind in GROUPS.get(word, [word]) if kind in KINDS]
    names = [word for word in words if word not in GROUPS and word not in KINDS]
    rows = [
        (kind, name)
        for kind in dict.fromkeys(kinds or GROUPS["table"])
        for name in KINDS[kind].names
    ]
    if unknown := set(names) - {name for _, name in rows}:
        known = ", ".join(dict.fromkeys([*GROUPS, *KINDS, *(name for _, name in rows)]))
        raise SystemExit(f"no row is called {', '.join(sorted(unknown))}; choose from {known}")
    return [(kind, name) for kind, name in rows if name in names or not names]


def _prepare(choice: Choice, options: argparse.Namespace) -> None:
    needs: dict[str, list[str]] = defaultdict(list)
    for kind, name in choice:
        for network, products in KINDS[kind].needs(name).items():
            needs[network] += products
    cache.prepare(options.cache, options.build, needs, options.reuse)


def _cores_for(arena: Arena) -> list[int]:
    """Those that decapod takes, so that on big.LITTLE no peer gets slower ones."""
    spans = re.findall(r"(\d+)(?:-(\d+))?", arena.ask("info")["cores"])
    cores = [k for a, b in spans for k in range(int(a), int(b or a) + 1)]
    return (cores or sorted(os.sched_getaffinity(0)))[: arena.threads]


def _measure(choice: Choice, options: argparse.Namespace, results: Results) -> bool:
    """False if decapod itself failed in any row."""
    arenas = [
        Arena(options.build, options.cache, n, options.seconds)
        for n in sorted({*options.threads}, reverse=True)
    ]
    cores, sound = {arena: _cores_for(arena) for arena in arenas}, True
    results.claim(describe_machine(arenas[0]))
    for kind, name in choice:
        for arena in arenas if KINDS[kind].every_thread_count else arenas[:1]:
            os.sched_setaffinity(0, cores[arena])
            start, title = time.monotonic(), f"{kind} {name} on {arena.threads}"
            try:
                row = KINDS[kind].measure(arena, name)
            except Exception as cause:  # one row must not cost the others
                row = {"decapod": {"failed": repr(cause)}}
                results.drop(kind, name, arena.threads)
            else:
                results.add(kind, name, arena.threads, row)
            faults = [
                x["failed"] for key, x in row.items() if key.startswith("decapod") and "failed" in x
            ]
            print(
                f"{title}: {time.monotonic() - start:.0f} s",
                *faults,
                sep="; FAILED: ",
                file=sys.stderr,
            )
            sound &= not faults
    return sound


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench BENCH=...")
    groups = "; ".join(f"{group} ({', '.join(kinds)})" for group, kinds in GROUPS.items())
    parser.add_argument("words", nargs="*", metavar="WORD", help=f"{groups}; a row's name")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2], metavar="N")
    parser.add_argument("--seconds", type=float, default=0.6, help="for each engine in a row")
    parser.add_argument(
        "--reuse", action="store_true", help="keep our files though the converter changed"
    )
    parser.add_argument("--prepare", action="store_true", help="only convert")
    parser.add_argument(
        "--page", action="store_true", help="only write the results into docs/speed.md"
    )
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--cache", type=Path, help="default: BUILD/bench")
    parser.add_argument("--results", type=Path, help="default: CACHE/results.json")
    options = parser.parse_args()
    options.build = options.build.resolve()
    options.cache = (options.cache or options.build / "bench").resolve()
    return options


def main() -> int:
    options = _options()
    results, choice = (
        Results(options.results or options.cache / "results.json"),
        choose(options.words),
    )
    if options.page:
        page.write(results, PAGE)
        return 0
    for limit in ("OMP_NUM_THREADS", "MKL_NUM_THREADS"):  # each engine is told its own
        os.environ.pop(limit, None)
    os.environ |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "OPENBLAS_NUM_THREADS": "1"}
    os.environ["DECAPOD_LIBRARY"] = str(options.build / "libdecapod.so")
    _prepare(choice, options)
    if options.prepare:
        return 0
    sound = _measure(choice, options, results)
    for place, text in page.reports(results, [*dict(choice)]).sections.items():
        print(f"\n## {place}\n\n{text}")
    return 0 if sound else 1


if __name__ == "__main__":
    sys.exit(main())
