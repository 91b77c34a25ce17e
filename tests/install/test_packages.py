"""The .deb, the wheel, the source archive and a git URL, each at work in a bare Debian root.

The archive and the URL hold the last commit, and the others the working tree.
"""

import csv
import os
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
from tests.install.roots import Root, bare_root

ROOT = Path(__file__).resolve().parents[2]
MODEL = "rendered-crayfish.safetensors"
GIT_URL = "git+file:///job/decapod.git#subdirectory=tools/python"
FOUND_LIBRARY = f"""python -c "
import decapod
from decapod.binding import read_photo
(found,) = decapod.load('{MODEL}').detect(read_photo('images/rendered-3-001.jpg'))
print(*{{line.split()[-1] for line in open('/proc/self/maps') if 'libdecapod' in line}})"
"""

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.geteuid() != 0, reason="debootstrap needs root"),
    pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout"),
]


@pytest.fixture(scope="module")
def job(build, demo_model, tmp_path_factory):
    """The packages, a repository, weighed crayfish and a tray of shrimp."""
    folder = tmp_path_factory.mktemp("job")
    places = [f"BUILD={os.path.relpath(build, ROOT)}", f"PACKAGES={folder}"]
    env = os.environ | {"DEBEMAIL": "decapod@example.org"}
    subprocess.run(["make", "-s", "dist", "deb", "wheel", *places], cwd=ROOT, env=env, check=True)
    # Not a clone: this checkout may be shallow, and pip's git then starts fetches without end.
    (archive,) = folder.glob("*.tar.gz")
    (repository := folder / "decapod.git").mkdir()
    commit = f"""tar xf '{archive}' --strip-components=1
        git init -q; git -c core.compression=0 add -f .
        git -c user.name=decapod -c user.email=decapod@example.org commit -qm Archive"""
    subprocess.run(["sh", "-ec", commit], cwd=repository, check=True)
    subprocess.run([build / "render", "crayfish", folder, "14", "3", "480", "360"], check=True)
    subprocess.run([build / "render", "shrimp", folder / "shrimp", "1", "3"], check=True)
    shutil.copy(demo_model, folder)
    return folder


@pytest.fixture(scope="module")
def new_root(build, job):
    subprocess.run([ROOT / "tools/make/install-packages", "roots"], check=True)
    bare, roots = bare_root(build / "debian" / "bare"), []

    def make(name):
        roots.append(Root(bare, bare.with_name(name), job))
        roots[-1].run("apt-get update -qq")
        return roots[-1]

    yield make
    for root in roots:
        shutil.rmtree(root.folder)


@pytest.fixture(scope="module")
def weigh(cli, job):
    """From photos to grams with the installed command: the checkout's sizes, and true weights."""
    sizes = cli("measure", "crayfish", "images", "--model", MODEL, "--scale", "0.5", cwd=job).stdout
    lengths = cli("measure", "shrimp", "shrimp/images", cwd=job).stdout
    assert ",ok," in lengths
    truth = csv.DictReader((job / "truth.csv").read_text().splitlines())
    weights = {Path(row["image"]).name: float(row["weight_g"]) for row in truth}

    def run(root, set_up=":"):
        assert root.run(f"{set_up}; decapod measure shrimp shrimp/images") == lengths
        measure = f"decapod measure crayfish images --model {MODEL} --scale 0.5"
        assert root.run(f"{set_up}; {measure}") == sizes
        table = root.run(f"""{set_up}; rm -rf seen; {measure} -o sizes.csv
            decapod fit sizes.csv --truth truth.csv --target weight_g -o weight.json >&2
            {measure} --fit weight.json --overlay seen""")
        rows = list(csv.DictReader(table.splitlines()))
        errors = [float(row["weight_g_fit"]) / weights[Path(row["image"]).name] - 1 for row in rows]
        assert sum(map(abs, errors)) / len(errors) < 0.15
        assert len(rows) == len(list((root.folder / "job/seen").rglob("*.jpg"))) == len(weights)

    return run


def venv(root, name):
    root.run(f"python3 -m venv --without-pip /{name}")
    return f'. /{name}/bin/activate; pip() {{ /usr/bin/pip --python /{name}/bin/python "$@"; }}'


def native(name):
    return f"/{name}/lib/python3.11/site-packages/decapod/native"


def test_lintian_has_no_complaint(job, new_root):
    (package,) = job.glob("*.deb")
    done = subprocess.run(["lintian", "--fail-on", "error,warning", package], capture_output=True)
    assert done.returncode == 0, done.stdout.decode()


def test_the_wheel_has_the_licence_of_each_library_in_it(job):
    (path,) = job.glob("*.whl")
    with zipfile.ZipFile(path) as wheel:
        names, folder = wheel.namelist(), "decapod/native/share/doc/libraries"
        packages = re.findall(r"^([^:]+):", wheel.read(f"{folder}/SOURCES").decode(), re.MULTILINE)
        assert len(packages) == sum(name.startswith("decapod.libs/lib") for name in names) > 5
        notices = "".join(wheel.read(f"{folder}/{package}").decode() for package in packages)
        cited = set(re.findall(r"common-licenses/[\w.-]*\w", notices))
        assert "common-licenses/LGPL-2.1" in cited
        assert {f"{folder}/{text}" for text in cited} <= set(names)
        (metadata,) = (wheel.read(name) for name in names if name.endswith("/METADATA"))
    assert b"License-Expression: MIT AND CC-BY-4.0 AND LicenseRef-bundled-libraries\n" in metadata


def test_the_deb_needs_only_what_it_depends_on(new_root, weigh):
    root = new_root("deb")
    root.install("./decapod_*.deb")
    weigh(root)
    assert "openblas-serial" in root.run("ldd /usr/bin/decapod | grep openblas")
    files = root.run("dpkg -L decapod").split()
    ends = ("decapod.1.gz", "completions/decapod", "decapod.h", "decapod.pc", "decapod/copyright")
    assert all(any(file.endswith(end) for file in files) for end in ends)
    root.run("dpkg --purge decapod; test ! -e /usr/share/decapod")


@pytest.fixture(scope="module")
def python_root(new_root):
    """The tests below add to it in turn: first it has no library of ours, then no compiler."""
    root = new_root("python")
    root.install("python3-venv python3-pip git")
    return root


def test_the_wheel_needs_only_python(python_root, weigh):
    enter = venv(python_root, "wheel")
    installed = python_root.run(f"{enter}; pip install -q decapod-*.whl; pip freeze")
    assert "torch" not in installed
    weigh(python_root, enter)
    assert python_root.run(f"{enter}; {FOUND_LIBRARY}").startswith(native("wheel"))
    advice = python_root.run(
        f"{enter}; python -m decapod convert a.pt -o a.safetensors", fails=True
    )
    assert "extra" in advice
    assert "Traceback" not in advice


def test_git_without_a_compiler_names_packages_or_finds_the_deb(python_root, weigh):
    enter = venv(python_root, "finding")
    install = f"{enter}; pip install -q {GIT_URL}"
    assert "apt-get install make gcc" in python_root.run(install, fails=True)
    python_root.install("./decapod_*.deb")
    python_root.run(install)
    weigh(python_root, enter)
    assert python_root.run(f"{enter}; {FOUND_LIBRARY}").startswith("/usr/lib/")
    python_root.run("dpkg --purge decapod")


def test_the_archive_and_git_build_from_source(python_root, weigh):
    # Unoptimised code gives the same bits, and with ccache the second build compiles nothing.
    python_root.install("make ccache")
    quick = "export CFLAGS=-O0 CC='ccache gcc' CCACHE_SLOPPINESS=locale"  # Python sets LC_CTYPE
    python_root.run(f"""{quick}; tar xf decapod-*.tar.gz; cd decapod-*/
        tools/make/install-packages build; make -s -j"$(nproc)"; make -s install
        cc tools/examples/run_model.c -ldecapod -o /job/run_model; rm -r "$PWD"
        cd /job; ./run_model {MODEL} images/rendered-3-001.jpg""")
    weigh(python_root)

    enter = venv(python_root, "building")
    python_root.run("rm /usr/local/bin/decapod /usr/local/lib/libdecapod*")
    python_root.run(f"{quick}; {enter}; pip install -q --no-cache-dir {GIT_URL}")
    weigh(python_root, enter)
    assert python_root.run(f"{enter}; {FOUND_LIBRARY}").startswith(native("building"))
