"""`make install`, and the examples built against it through pkg-config."""

import csv
import json
import os
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "tools" / "examples"


def make(target, build, stage):
    places = [f"BUILD={os.path.relpath(build, ROOT)}", f"DESTDIR={stage}", "PREFIX=/opt/dp"]
    subprocess.run(["make", "-s", target, *places], cwd=ROOT, check=True, umask=0o077)
    return stage / "opt" / "dp"


@pytest.fixture(scope="module")
def prefix(build, tmp_path_factory):
    return make("install", build, tmp_path_factory.mktemp("stage"))


@pytest.fixture(params=[os.environ.get("CC", "cc"), "c++ -x c++"])
def example(request, prefix, demo_model, tmp_path):
    """Builds one, as C and as C++, and runs it on the demo's model."""
    env = os.environ | {
        "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
        "PKG_CONFIG_SYSROOT_DIR": str(prefix.parents[1]),
        "LD_LIBRARY_PATH": f"{prefix}/lib",
    }

    def run(name, *arguments, **options):
        flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "decapod"], env=env)
        command = [*shlex.split(request.param), EXAMPLES / f"{name}.c", "-o", name]
        subprocess.run([*command, *flags.decode().split()], cwd=tmp_path, check=True)
        command = [tmp_path / name, demo_model, *arguments]
        return subprocess.check_output(command, env=env, **options).decode()

    return run


def test_the_install_is_whole_and_does_not_name_its_stage(prefix):
    assert str(prefix) not in (prefix / "lib/pkgconfig/decapod.pc").read_text()
    for name in ("man/man1/decapod.1", "bash-completion/completions/decapod", "decapod/README.md"):
        assert (prefix / "share" / name).exists()
    assert "Permission is hereby granted" in (prefix / "share/doc/decapod/copyright").read_text()
    assert [path for path in prefix.rglob("*") if not path.stat().st_mode & 0o004] == []


def test_each_installed_model_has_a_licence_that_the_notices_name(prefix, cli):
    project = tomllib.loads((ROOT / "tools/python/pyproject.toml").read_text())["project"]
    notice = (prefix / "share/doc/decapod/copyright").read_text()
    (model,) = prefix.rglob("*.safetensors")
    assert "CC BY 4.0" in json.loads(cli("info", model, "--json").stdout)["note"]
    assert project["license"] == "MIT AND CC-BY-4.0"
    assert str(model.relative_to(prefix)) in notice


def test_uninstall_leaves_only_the_users_own_files(build, tmp_path):
    own = make("install", build, tmp_path / "my stage") / "share/decapod/mine.safetensors"
    own.touch()
    make("uninstall", build, tmp_path / "my stage")
    assert [path for path in tmp_path.rglob("*") if not path.is_dir()] == [own]


@pytest.fixture
def python(tmp_path):
    """Runs code on a copy of the package that lies in no checkout, and cannot import PyTorch."""
    shutil.copytree(ROOT / "tools" / "python" / "decapod", tmp_path / "decapod")
    (tmp_path / "torch.py").write_text("raise ModuleNotFoundError('no torch', name='torch')")

    def run(code, **env):
        command = [sys.executable, "-c", f"import decapod, decapod.library; {code}"]
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


def test_the_binding_finds_the_installed_library_and_needs_no_pytorch(python, prefix):
    code = f"print(*decapod.load('{prefix}/share/decapod/shrimp.safetensors').classes)"
    done = python(
        f"{code}; print(open('/proc/self/maps').read()); decapod.export", PATH=prefix / "bin"
    )
    assert done.stdout.startswith("shrimp\n")
    assert f"{prefix}/lib/libdecapod.so" in done.stdout
    assert "needs PyTorch, which the extra `convert` installs" in done.stderr


def test_pips_command_finds_the_installed_program_and_never_itself(python, prefix, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "decapod").write_text("#!/bin/sh\nexit 9\n")
    (tmp_path / "bin" / "decapod").chmod(0o755)
    code = "import sys; sys.argv[1:] = ['--version']; sys.exit(decapod.library.run_program())"
    assert python(code, PATH=f"{tmp_path}/bin:{prefix}/bin").stdout.startswith("decapod ")
    lost = python(code, PATH=tmp_path / "bin")
    assert (lost.returncode, "install decapod's wheel or .deb" in lost.stderr) == (2, True)


def test_a_missing_library_is_explained(python):
    done = python("decapod.library.open_library()", DECAPOD_LIBRARY="/absent.so")
    assert "/absent.so" in done.stderr
    assert "run `make` in the checkout" in done.stderr


def test_the_examples_are_short():
    for name in ("engine_only", "measure_frames", "run_model"):
        assert len((EXAMPLES / f"{name}.c").read_text().splitlines()) < 40


def test_a_model_is_run(example, rendered):
    printed = example("run_model", rendered / "images" / "rendered-3-001.jpg")
    assert printed.startswith("upright-curled")


def test_frames_are_measured_in_the_callers_buffer(example, cli, demo_model, rendered, tmp_path):
    photo = Image.open(rendered / "images" / "rendered-3-001.jpg").resize((640, 480))
    photo.save(tmp_path / "frame.png")
    frame = np.random.default_rng(1).integers(0, 256, (480, 2048), np.uint8)
    frame[:, : 640 * 3] = np.array(photo).reshape(480, -1)
    first, second = example("measure_frames", input=2 * frame.tobytes()).splitlines()

    table = cli("measure", "crayfish", tmp_path / "frame.png", "--model", demo_model).stdout
    (row,) = csv.DictReader(table.splitlines())
    pose, *values = first.split()
    assert (pose, first) == (row["pose"], second)
    assert len(values) >= 8
    for name, value in (text.split("=") for text in values):
        assert float(value) == pytest.approx(float(row[name] or "nan"), rel=1e-5, nan_ok=True)
