"""Builds the C program and library into the package, which pyproject.toml describes."""

import ctypes
import os
import shutil
import subprocess
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

CHECKOUT = (Path(__file__).parent / ".." / "..").resolve()


def make(stage: Path) -> bool:
    jobs = f"-j{len(os.sched_getaffinity(0))}"
    places = [f"DESTDIR={stage}", "PREFIX=", "LIBDIR=/lib"]
    command = ["make", "-s", jobs, "install-runtime", *places, "STRIPPING=-s"]
    return bool(shutil.which("make")) and subprocess.run(command, cwd=CHECKOUT).returncode == 0


def system_has_library() -> bool:
    try:
        return bool(ctypes.CDLL("libdecapod.so.0"))
    except OSError:
        return False


class BuildWithC(build_py):
    def run(self) -> None:
        super().run()
        lister = CHECKOUT / "tools" / "make" / "install-packages"
        if self.editable_mode or not lister.exists():
            return  # decapod/library.py then finds the checkout's build, or the system's
        stage = Path(self.build_lib, "decapod", "native").resolve()
        shutil.rmtree(stage, ignore_errors=True)
        if make(stage) or system_has_library():
            return
        packages = subprocess.check_output([lister, "--list", "build"], text=True).strip()
        raise SystemExit(
            "decapod's C library could not be built, and none is installed. Install decapod's "
            f"wheel or its .deb, or on Debian run\n    sudo apt-get install make {packages}\n"
            "and try again."
        )


class ForThisCpu(Distribution):
    def has_ext_modules(self) -> bool:
        return True


class ForAnyPython(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


setup(distclass=ForThisCpu, cmdclass={"build_py": BuildWithC, "bdist_wheel": ForAnyPython})
