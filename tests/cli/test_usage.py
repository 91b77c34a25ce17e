"""Help, the man page and bash completion, held to the program's own tables; and wrong usage."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
MAN_PAGE = ROOT / "docs" / "decapod.1"


@pytest.fixture(scope="module")
def options(cli):
    """Each verb's, of which those that take a value end in `=`."""
    verbs = [*cli("--list-options").stdout.split(), "audit measure", "audit watch"]
    return {verb: set(cli(*verb.split(), "--list-options").stdout.split()) for verb in verbs}


@pytest.fixture(scope="module")
def own_options(options):
    """Those that each verb must explain: `audit measure` refers to `measure` for the rest."""
    own = {verb: names for verb, names in options.items() if " " not in verb}
    own["audit"] = own["audit"] | options["audit watch"]
    own["audit"] |= options["audit measure"] - options["measure"]
    return {verb: {name.rstrip("=") for name in names} for verb, names in own.items()}


def named_in(text):
    return set(re.findall(r"--[a-z][a-z0-9-]*", re.sub(r"(?<![\w-])-o\b", "--output", text)))


def test_the_listing_is_the_interface(options):
    assert {"measure", "watch", "calibrate", "fit", "predict", "run", "info"} < set(options)
    assert {"--model=", "--threshold", "--output=", "--isa="} < options["measure"]
    assert "--record=" in options["audit measure"] - options["measure"]


def test_each_help_has_every_option_and_an_example(cli, own_options):
    for verb, names in own_options.items():
        text = cli(verb, "--help").stdout
        assert text == cli("help", verb).stdout == cli(verb, "a.jpg", "-h").stdout
        assert names <= named_in(text), verb
        assert f"\n  decapod {verb} " in text
        assert max(map(len, text.splitlines())) <= 100, verb
        assert f"\n  {verb} " in cli("--help").stdout


def test_the_man_page_has_every_option_and_no_other(own_options):
    opening, *parts = re.split(r"^\.SS (\w+)$", MAN_PAGE.read_text(), flags=re.MULTILINE)

    def explained(part):
        return named_in(" ".join(re.findall(r"\.TP\n(.*)", part)).replace(r"\-", "-"))

    common = explained(opening)
    assert common == {"--help", "--version", "--list-options", "--threads", "--isa"}
    sections = dict(zip(parts[::2], map(explained, parts[1::2]), strict=True))
    assert sections == {verb: names - common for verb, names in own_options.items()}


def test_the_man_page_is_well_formed():
    done = subprocess.run(["groff", "-man", "-Tutf8", "-ww", "-z", MAN_PAGE], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_there_is_one_version(cli):
    (version,) = re.findall(
        r'^version = "(.*)"', (ROOT / "tools/python/pyproject.toml").read_text(), re.MULTILINE
    )
    assert cli("--version").stdout == cli("fit", "--version").stdout == f"decapod {version}\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "usage: decapod"),
        ("mesure", "did you mean `decapod measure`?"),
        ("FIT --help", "did you mean `decapod fit`?"),
        ("help calib", "did you mean `decapod calibrate`?"),
        ("shrimp a.jpg", "did you mean `decapod measure shrimp`?"),
        ("train crab", "did you mean `python -m decapod train`?"),
        ("-version", "did you mean `decapod --version`?"),
        ("x" * 500, "is not a verb; see"),
        ("measure crawfish a.jpg", "did you mean crayfish?"),
        ("measure crabs a.jpg --threshold", "did you mean crab?"),
        ("measure lobster a.jpg", "did you mean `decapod watch lobster`?"),
        ("measure photos/ --threshold", "name crayfish, crab, shrimp or morph first"),
        ("measure crab a.jpg --treshold", "did you mean --threshold?"),
        (
            "measure crab a.jpg --sacle=0.25",
            "did you mean --scale?",
        ),
        ("measure crab a.jpg -overlay seen", "did you mean --overlay?"),
        ("measure crab a.jpg -xyz", "-xyz is not an option of measure; see"),
        ("measure crab a.jpg --thr", "could be --threshold or --threads"),
        ("measure crab a.jpg -o --threshold", "-o needs a value"),
        ("measure shrimp a.jpg --threshold -o sizes.XLSX", "name a .csv"),
        (
            "measure shrimp belt.MJPEG --threshold",
            "belt.MJPEG: frames are read from standard input",
        ),
        ("run m a.jpg -o found.csv", "a .jsonl file"),
        ("run m a.jpg --tensors out.npy", "a .safetensors file"),
        ("fit a.csv --colour", "--colour is not an option of fit; see"),
        ("info --json=yes", "--json takes no value"),
    ],
)
def test_a_mistake_gets_a_hint_and_status_2(cli, line, message, tmp_path):
    done = cli(*line.split(), status=2, cwd=tmp_path)
    assert message in done.stderr
    assert not done.stdout
    assert not list(tmp_path.iterdir())


def test_two_dashes_end_the_options(cli, rendered, tmp_path):
    names = ["--help", "--version", "--list-options", "-o", "-overlay"]
    for name in names:
        shutil.copy(rendered / "images" / "rendered-3-001.jpg", tmp_path / name)
    rows = cli("measure", "--threshold", "--", "crayfish", *names, cwd=tmp_path).stdout
    assert [row.split(",")[2] for row in rows.splitlines()[1:]] == ["ok"] * len(names)


@pytest.fixture(scope="module")
def tab(build, tmp_path_factory):
    """Types a line into an interactive bash and presses keys; gives the line's words after that."""
    folder = tmp_path_factory.mktemp("completion")
    (folder / "first day").mkdir()
    (folder / "weight.json").touch()
    start = shlex.join([".", str(ROOT / "tools" / "package" / "completion.bash")])
    env = {"PATH": f"{build}:{os.environ['PATH']}", "HOME": folder, "INPUTRC": os.devnull}

    def press(line, keys="\t"):
        typed = f"{start}\n{line}{keys}\x01printf '%s\\n' \n"  # control-A goes to the line's start
        shell = {"cwd": folder, "env": env, "capture_output": True, "start_new_session": True}
        done = subprocess.run(["bash", "--norc", "-i"], input=typed.encode(), **shell)
        return done.stdout.decode().splitlines()

    return press


def offered(tab, line):
    return set(tab(line, "\x1b*")[len(line[: line.rindex(" ")].split()) :])  # inserts them all


def test_completion_offers_every_verb_and_option(tab, options):
    verbs = {verb for verb in options if " " not in verb}
    assert offered(tab, "decapod ") == verbs | {"help", "--help", "--version"}
    for verb, names in options.items():
        assert offered(tab, f"decapod {verb} --") == {n.rstrip("=") for n in names} | {"--help"}


@pytest.mark.parametrize(
    ("line", "mistake"),
    [
        ("measure ", "measure x a.jpg --threshold"),
        ("info --isa ", "info --isa x"),
        ("fit --method ", "fit a.csv --target a -o a.json --method x"),
    ],
)
def test_completion_offers_the_choices_that_the_program_names(tab, cli, line, mistake, tmp_path):
    (tmp_path / "a.csv").write_text("a,b\n1,2\n")
    message = cli(*mistake.split(), status=2, cwd=tmp_path).stderr
    (listed,) = re.findall(r"[\w-]+(?:(?:, | or )(?!not)[\w-]+){2,}", message)
    assert offered(tab, f"decapod {line}") == set(re.split(", | or ", listed))


@pytest.mark.parametrize(
    ("line", "last_word"),
    [
        ("mea", "measure"),
        ("measure --scale 0.25 --threshold sh", "shrimp"),
        ("measure --scale=0.25 -o a.csv mo", "morph"),
        ("measure crab fi", "first day/"),
        ("measure crab --fit w", "weight.json"),
        ("measure crab --fit=w", "--fit=weight.json"),
        ("measure crab --isa=po", "--isa=portable"),
        ("measure crab -- --thresh", "--thresh"),
        ("audit mea", "measure"),
        ("audit wei", "weight.json"),
        ("audit measure cray", "crayfish"),
        ("watch ", "lobster"),
    ],
)
def test_tab_completes(tab, line, last_word):
    assert tab(f"decapod {line}")[-1] == last_word
