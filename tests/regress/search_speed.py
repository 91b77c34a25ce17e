"""Times `fit` beside the same search in scikit-learn, each on one thread.

usage: python tests/regress/search_speed.py build/decapod
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from test_against_sklearn import animals, columns_of, nested_search
from threadpoolctl import threadpool_limits


def cpu_seconds():
    return sum(os.times()[:4])


def best_time(job):
    times = []
    for _ in range(3):
        start = cpu_seconds()
        job()
        times.append(cpu_seconds() - start)
    return min(times)


def main(program):
    x, y = animals(1000, seed=1)
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        table, held_out = Path(folder, "table.csv"), Path(folder, "held-out.csv")
        header = ",".join([*columns_of(x), "weight"])
        np.savetxt(table, np.column_stack([x, y]), delimiter=",", header=header, comments="")
        command = [program, "fit", table, "--target=weight", "--threads=1", "-o", "-"]
        command += ["--held-out", held_out]
        ours = best_time(lambda: subprocess.run(command, check=True, capture_output=True))
        lines, folds = np.loadtxt(held_out, delimiter=",", skiprows=1, usecols=(2, 4)).T
        theirs = best_time(lambda: nested_search(x, y, folds[lines.argsort()], "auto"))
    print(f"decapod {ours:.2f} s, scikit-learn {theirs:.2f} s: {theirs / ours:.1f}x")


if __name__ == "__main__":
    main(sys.argv[1])
