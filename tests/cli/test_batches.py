"""Threads, shards and --resume: however a batch is done, it gives the bytes of one plain run."""

import csv
import os
import pty
import re
import resource
import shutil
import subprocess
import termios
import time
from pathlib import Path

import pytest
from PIL import Image, ImageDraw

ROOT = Path(__file__).resolve().parents[2]
STARTER = ROOT / "weights" / "starter"
PLAIN = ["measure", "crayfish", "photos", "--threshold"]
MORPH = ["measure", "morph", "images", "--model", STARTER / "rendered-morph", "--depth", "depth"]
MORPH += ["--entries", "truth.csv"]


def draw(path, seed):
    """Up to three ellipses; none for every fourth seed."""
    photo = Image.new("L", (160, 120), 230)
    for row in range(seed % 4):
        box = (20, 12 + 34 * row, 80 + 3 * seed + 7 * row, 34 + 34 * row)
        ImageDraw.Draw(photo).ellipse(box, 60)
    path.parent.mkdir(parents=True, exist_ok=True)
    photo.save(path)


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """Sixteen photos, of which the first is broken and the last two have one name."""
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate([*(f"{i:02}.png" for i in range(1, 14)), "a/x.png", "b/x.png"], 1):
        draw(tmp_path / "photos" / name, seed)
    (tmp_path / "photos" / "00.jpg").write_bytes(b"\xff\xd8\xff")
    return tmp_path


@pytest.fixture
def shrimp(build, tmp_path, monkeypatch):
    """Four animals, each with two photos."""
    monkeypatch.chdir(tmp_path)
    subprocess.run([build / "render", "morph", tmp_path, "8", "3", "256", "224"], check=True)


def take(*patterns):
    """The files' bytes. They are removed, so that the next run must write its own."""
    found = {str(path): path.read_bytes() for glob in patterns for path in Path().glob(glob)}
    for name in found:
        Path(name).unlink()
        if name.endswith(".html"):  # it says when it was made
            found[name] = re.sub(rb"\d{4}-\d\d-\d\d \d\d:\d\d", b"", found[name])
    return found


@pytest.fixture
def kill(build):
    """Kills a run at one photo, where it waits to write its overlay into a named pipe."""

    def run(arguments, photo, before):
        Path("seen").mkdir(exist_ok=True)
        os.mkfifo(pipe := Path("seen", f"{Path(photo).stem}.overlay.jpg"))
        partial = Path(f"{arguments[arguments.index('-o') + 1]}.partial")
        with subprocess.Popen([build / "decapod", *arguments]) as process:
            while not (partial.exists() and before in partial.read_text()):
                assert process.poll() is None
                time.sleep(0.005)
            process.kill()
        pipe.unlink()

    return run


def files_up_to(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def done_before(run):
    return int((re.search(r"(\d+) done before", run.stderr) or [0, 0])[1])


ALL = ["--scale", "0.3", "--overlay", "seen", "--coco", "coco.json", "--labelme"]
ALL += ["--report", "page.html"]
WRITTEN = ["rows*", "page*", "coco*", "seen/*", "photos/**/*.json*"]


def test_threads_change_no_byte(cli, desk):
    runs = []
    for threads in (1, 2, 5):
        done = cli(*PLAIN, *ALL, "-o", "rows.csv", "--threads", threads, status=1)
        runs.append((done.stderr, take(*WRITTEN)))
    assert runs[0] == runs[1] == runs[2] and len(runs[0][1]) == 33


@pytest.mark.parametrize("table", ["rows.csv", "rows.jsonl"])
def test_resuming_after_a_kill(table, cli, desk, kill):
    command = [*PLAIN, *ALL, "-o", table, "--threads", "3"]
    unbroken = cli(*command, status=1).stderr
    expected = take(*WRITTEN)
    Path(table).write_text("earlier")
    kill(command, "07.png", before="06.png")
    assert Path(table).read_text() == "earlier"
    os.truncate(f"{table}.partial", Path(f"{table}.partial").stat().st_size - 200)  # amid a photo's
    done = cli(*command, "--resume", "--threads", 1, status=1)
    assert take(*WRITTEN) == expected
    assert done.stderr.splitlines()[-1] == f"{unbroken.splitlines()[-1]}; 6 done before"


def test_resuming_from_a_journal_cut_or_damaged_anywhere(cli, desk, kill):
    command = [*PLAIN, "--overlay", "seen", "-o", "rows.csv"]
    expected = cli(*PLAIN, status=1).stdout
    kill(command, "04.png", before="03.png")
    journal = Path("rows.csv.resume").read_bytes()
    ends = [match.end() for match in re.finditer(b"\n", journal)]
    spoilt = journal.replace(b'"width":160', b'"width":161', 1)
    cases = [(journal, 3), (b"", 0), (journal[:40], 0), (journal[: ends[0]], 0)]
    cases += [(journal[: ends[2] - 1], 1), (journal[: ends[2] + 9], 2), (spoilt, 2)]
    for left, kept in cases:
        times = {path: path.stat().st_mtime_ns for path in Path("seen").glob("0[123].*")}
        Path("rows.csv.resume").write_bytes(left)
        assert done_before(cli(*command, "--resume", status=1)) == kept
        assert take("rows*") == {"rows.csv": expected.encode()}
        for path, moment in times.items():
            os.utime(path, ns=(moment, moment))


def test_photos_may_come_go_and_change(cli, desk, kill):
    command = [*PLAIN, "--overlay", "seen", "--coco", "coco.json", "-o", "rows.csv"]
    kill(command, "09.png", before="08.png")
    Path("photos/02.png").unlink()
    Path("seen/02.overlay.jpg").unlink()
    Path("seen/03.overlay.jpg").unlink()
    draw(Path("photos/05.png"), 18)
    draw(Path("photos/00.jpg"), 17)
    draw(Path("photos/06.jpg"), 19)  # which takes the name of the other 06's overlay
    assert done_before(cli(*command, "--resume")) == 4
    resumed = take(*WRITTEN)
    cli(*command)
    assert take(*WRITTEN) == resumed


def test_other_settings_are_refused_and_nothing_is_lost(cli, desk, kill, demo_model):
    def calibrate(length):
        ruler = ["--points", "0,0,100,0", "--length", length]
        cli("calibrate", "photos/01.png", *ruler, "-o", "bench.json")

    def fit(power):
        sizes = "".join(f"{size},{size**power / 100}\n" for size in range(40, 140, 10))
        Path("sheet.csv").write_text(f"length_px,weight_g\n{sizes}")
        cli("fit", "sheet.csv", "--target", "weight_g", "--method", "power", "-o", "weight.json")

    def refusal(*arguments):
        return cli(*arguments, "--resume", status=2).stderr

    calibrate(30)
    fit(2)
    options = ["--scale", "bench.json", "--fit", "weight.json", "--overlay", "seen"]
    options += ["-o", "rows.csv"]
    command = [*PLAIN, *options]
    kill(command, "04.png", before="03.png")
    left = {path: path.read_bytes() for path in Path().glob("rows*")}
    assert "--model is not" in refusal(*PLAIN[:-1], "--model", demo_model, *options)
    for more in (["--grades", "20"], ["--shard", "1/2"], ["--labelme"], ["--overlay", "other"]):
        assert f"{more[0]} is not what it was" in refusal(*command, *more)
    calibrate(31)
    assert "--scale is not" in refusal(*command)
    calibrate(30)
    fit(3)
    assert "--fit is not" in refusal(*command)
    fit(2)
    journal = Path("rows.csv.resume")
    journal.write_bytes(left[journal].replace(b'"version":1', b'"version":2'))
    assert "version" in refusal(*command)
    journal.write_text("[" * 65 + "\n")
    assert "limit of 64 levels" in refusal(*command)
    journal.write_bytes(b"")
    os.truncate(journal, 1 << 40)  # one line, which no memory could hold
    assert "rows.csv.resume: it is damaged" in refusal(*command)
    journal.write_bytes(left[journal])
    assert {path: path.read_bytes() for path in Path().glob("rows*")} == left
    assert done_before(cli(*command, "--resume", "--dense", "--isa", "portable", status=1)) == 3


def test_a_full_disk_and_a_forgotten_option_lose_no_work(cli, desk):
    command = [*PLAIN, "-o", "rows.csv"]
    assert "cannot write" in cli(*command, status=2, preexec_fn=files_up_to(2500)).stderr
    assert "--resume would" in cli(*command, status=2, preexec_fn=files_up_to(2500)).stderr
    assert done_before(cli(*command, "--resume", status=1)) >= 3
    assert take("rows*") == {"rows.csv": cli(*PLAIN, status=1).stdout.encode()}


def test_resuming_never_replaces_corrected_labels(cli, desk):
    command = [*PLAIN, "--coco", "coco.json", "-o", "rows.csv", "--resume"]
    for _ in range(2):  # as after a kill between the two files' renaming
        cli(*command, status=1)
    Path("coco.json").write_text("corrected")
    assert "not replaced" in cli(*command, status=2).stderr
    assert Path("coco.json").read_text() == "corrected"


def lines_of(*tables):
    return sorted(line for table in tables for line in table.splitlines()[1:])


def test_shards_make_up_the_whole(cli, desk):
    whole = cli(*PLAIN, "--overlay", "seen", status=1).stdout
    overlays = take("seen/*")
    options = ["--overlay", "seen", "--shard"]
    parts = [cli(*PLAIN, *options, f"{i}/3", status=(0, 1)).stdout for i in (1, 2, 3)]
    assert lines_of(*parts) == lines_of(whole) and take("seen/*") == overlays
    assert all(lines_of(part) for part in parts)

    draw(Path("photos/000.png"), 1)
    moved = ["measure", "crayfish", f"{desk}/photos/", "--threshold"]
    for i, part in enumerate(parts, 1):
        later = cli(*moved, "--shard", f"{i}/3", status=(0, 1)).stdout.replace(f"{desk}/", "")
        assert [line for line in lines_of(later) if "/000." not in line] == lines_of(part)


def test_a_shard_may_be_empty(cli, desk):
    Path("rows.csv").write_text("earlier")
    cli(*PLAIN, "--shard", "1/1000000", "-o", "rows.csv")
    assert Path("rows.csv").read_text().startswith("image,") and not lines_of(
        *take("rows*").values()
    )


def test_an_animals_photos_are_combined_across_a_kill_and_within_a_shard(cli, shrimp, kill):
    with Path("truth.csv").open() as file:
        entries = list(csv.DictReader(file))
    lines = [f"{e['image']},{'aA'[i % 2]}{i // 2},{e['view']}" for i, e in enumerate(entries)]
    Path("truth.csv").write_text("\n".join(["image,animal,view", *lines]))
    whole = cli(*MORPH, "--threads", 1).stdout
    assert whole.count(",combined,") == 4
    parts = [cli(*MORPH, "--shard", f"{i}/3").stdout for i in (1, 2, 3)]
    assert lines_of(*parts) == lines_of(whole) != lines_of(max(parts, key=len))

    command = [*MORPH, "--overlay", "seen", "-o", "rows.csv", "--threads", "2"]
    kill(command, "rendered-3-005.jpg", before="rendered-3-004")
    shutil.copy("depth/rendered-3-003.npy", "depth/rendered-3-000.npy")
    Path("truth.csv").write_text(Path("truth.csv").read_text().replace(",A0,", ",b,"))
    assert done_before(cli(*command, "--resume")) == 3
    assert Path("rows.csv").read_text() == cli(*MORPH, "--threads", 1).stdout != whole


def test_run_has_threads_shards_and_resume_too(cli, rendered, demo_model, tmp_path):
    command = ["run", demo_model, *sorted((rendered / "images").iterdir())[:5]]
    whole = cli(*command, "--threads", 1).stdout
    parts = [cli(*command, "--shard", f"{i}/2").stdout for i in (1, 2)]
    assert sorted("".join(parts).splitlines()) == sorted(whole.splitlines()) and all(parts)
    command += ["-o", tmp_path / "found.jsonl", "--threads", 3]
    cli(*command, status=2, preexec_fn=files_up_to(len(whole) // 2))
    assert "--score is not" in cli(*command, "--resume", "--score", 0.6, status=2).stderr
    assert done_before(cli(*command, "--resume")) > 0
    assert (tmp_path / "found.jsonl").read_text() == whole


def test_the_manuals_gnu_parallel_line(cli, build, desk):
    blocks = (ROOT / "docs" / "batches.md").read_text().split("\n\n")
    (lines,) = [block for block in blocks if block.startswith("    parallel ")]
    Path("photos/00.jpg").unlink()
    env = {"PATH": f"{build}:{os.environ['PATH']}", "HOME": str(desk)}
    subprocess.run(["sh", "-ec", lines], env=env, check=True, stdin=subprocess.DEVNULL)
    whole, joined = cli(*PLAIN, "--scale", 0.25).stdout, Path("sizes.csv").read_text()
    assert lines_of(joined) == lines_of(whole) and joined.split()[0] == whole.split()[0]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        *((f"--shard {text}", "I/N") for text in ("0/4", "5/4", "2", "1/2/3", "/", "1/4294967297")),
        ("--resume", "goes with -o"),
        ("--resume -o /dev/null", "goes with -o"),
        ("- --shard 1/2", "not for `-`"),
        ("- --resume -o rows.csv", "not for `-`"),
        ("-o other.JPG", "a photo's name"),
    ],
)
def test_what_has_no_meaning_is_refused(words, cause, cli, desk):
    assert cause in cli(*PLAIN, *words.split(), status=2).stderr
    assert list(desk.iterdir()) == [desk / "photos"]


@pytest.mark.parametrize("name", ["rows.csv", "rows.csv.partial", "rows.csv.resume"])
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_spared_under_any_name(name, link, cli, desk):
    before = Path("photos/01.png").read_bytes()
    link("photos/01.png", name)
    assert "would replace" in cli(*PLAIN, "-o", f"{desk}/photos/../rows.csv", status=2).stderr
    assert Path("photos/01.png").read_bytes() == before


def test_overlays_and_other_verbs_spare_inputs_too(cli, desk):
    Path("seen").mkdir()
    Path("seen/01.overlay.jpg").symlink_to("../photos/02.png")
    Path("photos/05.png").rename("seen/03.overlay.jpg")
    Path("photos/05.png").symlink_to("../seen/03.overlay.jpg")
    before = {path: path.read_bytes() for path in Path("photos").glob("*.png")}
    assert cli(*PLAIN, "--overlay", "seen", status=1).stderr.count("would replace") == 2
    assert {path: path.read_bytes() for path in before} == before

    Path("fit.json.partial").write_text(sheet := "length_px,weight_g\n1,2\n")
    fit = ["--target", "weight_g", "-o"]
    assert "would replace" in cli("fit", "fit.json.partial", *fit, "fit.json", status=2).stderr
    with Path("fit.json.partial").open() as table:
        done = cli("fit", "-", *fit, "fit.json.partial", stdin=table, status=2)
    assert "would replace" in done.stderr and Path("fit.json.partial").read_text() == sheet


def test_a_photo_named_like_a_formula_still_joins_in_fit(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = [f"{sign}1+{i}.png" for i in range(3) for sign in "=+@'"]
    for i, name in enumerate(names):
        draw(Path(name), 4 * (i % 6) + 1)
    cli("measure", "crayfish", *names, "--threshold", "-o", "sizes.csv")
    assert not re.search("^[=+@]", Path("sizes.csv").read_text(), re.MULTILINE)
    weights = "".join(f"{name},{9 + i % 6}\n" for i, name in enumerate(names))
    Path("sheet.csv").write_text(f"image,weight_g\n{weights}")
    how = ["--truth", "sheet.csv", "--target", "weight_g", "--method", "linear"]
    cli("fit", "sizes.csv", *how, "--held-out", "held.csv", "-o", "fit.json")
    assert len(lines_of(Path("held.csv").read_text())) == len(names)


@pytest.mark.parametrize(
    ("env", "columns", "shown"),
    [({"NO_COLOR": "1"}, 80, True), ({}, 24, True), ({"TERM": "dumb"}, 80, False)],
)
def test_progress_with_time_left(env, columns, shown, build, desk):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, columns))
    subprocess.run([build / "decapod", *PLAIN, "-o", "rows.csv"], stderr=terminal, env=env)
    os.close(terminal)
    text = ""
    while not text.endswith("failed\r\n"):
        text += os.read(screen, 4096).decode()
    os.close(screen)
    bars = re.findall(r"\[[#-]*\] \d+/16[^\r]*", text)
    assert any(re.search(r"\d:\d\d left", bar) for bar in bars) == shown == bool(bars)
    assert "\033" not in text and all(len(bar) < columns for bar in bars)
    assert re.search(r"[\r\n]16 photos: \d+ ok, \d+ to check, 3 empty, 1 failed\r\n$", text)
