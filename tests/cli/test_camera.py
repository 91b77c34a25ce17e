"""`decapod measure -` and `run -` on a camera's pipe. Real ffmpeg makes the streams."""

import csv
import io
import json
import os
import resource
import signal
import subprocess
import time
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

COUNT = 6
LENGTHS = 120 + 15 * np.arange(COUNT)  # so that a row tells which frame it is of
COMMAND = ["measure", "crayfish", "-", "--threshold"]


def rows(text):
    return list(csv.DictReader(io.StringIO(text if isinstance(text, str) else text.decode())))


def picture(length, size=(321, 241)):
    photo = Image.new("RGB", size, (200, 215, 225))
    x, y = size[0] // 2, size[1] // 2
    box = (x - length // 2, y - length // 6, x - length // 2 + length - 1, y + length // 6)
    ImageDraw.Draw(photo).ellipse(box, (130, 40, 30))
    return photo


def encode(photo, kind="JPEG", **options):
    data = io.BytesIO()
    photo.save(data, kind, **options)
    return data.getvalue()


JPEGS = [encode(picture(length), quality=90) for length in LENGTHS]


def ffmpeg(*options):
    command = ["ffmpeg", "-v", "error", "-f", "image2pipe", "-c:v", "png", "-i", "-", *options, "-"]
    frames = b"".join(encode(picture(length), "PNG") for length in LENGTHS)
    return subprocess.run(command, input=frames, capture_output=True, check=True).stdout


@pytest.fixture(scope="module")
def y4m():
    return ffmpeg("-f", "yuv4mpegpipe", "-pix_fmt", "yuv420p")


@pytest.fixture
def pipe(build):
    def run(stream, *options, status=0, **more):
        command = [build / "decapod", *COMMAND, *options]
        done = subprocess.run(command, input=stream, capture_output=True, timeout=300, **more)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def live(build):
    started = []

    def start(*options, verb=COMMAND):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        started.append(subprocess.Popen([build / "decapod", *verb, *options], bufsize=0, **pipes))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


def assert_frames(found, damaged=()):
    assert [int(row["frame"]) for row in found] == list(range(1, COUNT + 1))
    for i, row in enumerate(found):
        assert row["status"] == ("error" if i in damaged else "ok"), row
        assert i in damaged or float(row["length_px"]) == pytest.approx(LENGTHS[i], abs=2)


@pytest.mark.parametrize(
    "options",
    [
        "-f mjpeg -q:v 3",
        "-f mpjpeg -q:v 3",
        "-f image2pipe -c:v png",
        "-f yuv4mpegpipe -pix_fmt yuv420p",
        "-f yuv4mpegpipe -pix_fmt yuv422p",
        "-f yuv4mpegpipe -pix_fmt gray",
    ],
)
def test_what_ffmpeg_sends(pipe, options):
    before = time.time()
    found = rows(pipe(ffmpeg(*options.split()), env={"TZ": "Asia/Tokyo"}).stdout)
    assert_frames(found)
    times = [datetime.fromisoformat(row["time"]).astimezone(UTC).timestamp() for row in found]
    assert before - 0.001 <= times[0] <= times[-1] <= time.time()


@pytest.mark.parametrize("layout", ["yuv444p", "yuvj444p"])
def test_y4m_has_the_right_colours(pipe, tmp_path, layout):
    pipe(ffmpeg("-f", "yuv4mpegpipe", "-pix_fmt", layout), "--overlay", tmp_path)
    overlays = sorted(tmp_path.iterdir())
    assert len(overlays) == COUNT
    assert Image.open(overlays[0]).getpixel((8, 230)) == pytest.approx((200, 215, 225), abs=2)


def test_a_row_comes_before_the_next_frame_is_sent(live, y4m):
    head, *planes = y4m.split(b"FRAME\n")
    for start, frames in ((b"", JPEGS), (head, [b"FRAME\n" + frame for frame in planes])):
        process = live("-o", "/dev/stdout")
        lines = [process.stdout.readline()]
        process.stdin.write(start)
        for frame in frames:
            for at in range(0, len(frame), 997):
                process.stdin.write(frame[at : at + 997])
            lines.append(process.stdout.readline())
        assert_frames(rows(b"".join(lines)))


def with_thumbnail(jpeg):
    exif = b"Exif\0\0II*\0\x08\0\0\0\0\0\0\0\0\0" + encode(picture(40, (80, 60))) + bytes(9)
    return jpeg[:2] + b"\xff\xe1" + (len(exif) + 2).to_bytes(2, "big") + exif + jpeg[2:], len(exif)


DAMAGE = {
    "cut in the scan": lambda frame: frame[:-900],
    "cut in a table": lambda frame: frame[:250],
    "cut after the start": lambda frame: frame[:4],
    "without a start": lambda frame: frame[700:],
    "without a middle": lambda frame: frame[:900] + frame[-400:],
    "with a stray marker": lambda frame: frame[:1000] + b"\xff\xe5\x30\x00" + frame[1000:],
    "cut after a thumbnail": lambda frame: (both := with_thumbnail(frame))[0][: both[1]],
}


@pytest.mark.parametrize("name", DAMAGE)
@pytest.mark.parametrize("place", [0, 2, COUNT - 1])
def test_a_damaged_jpeg_costs_that_frame(pipe, name, place):
    frames = [DAMAGE[name](frame) if i == place else frame for i, frame in enumerate(JPEGS)]
    done = pipe(b"".join(frames), status=1)
    assert_frames(rows(done.stdout), [place])
    assert f"frame {place + 1}: ".encode() in done.stderr


@pytest.mark.parametrize(
    ("place", "kept"), [(2, slice(-1)), (2, slice(900)), (2, slice(3, None)), (5, slice(900))]
)
def test_a_damaged_y4m_frame_costs_that_frame(pipe, y4m, place, kept):
    head, *planes = y4m.split(b"FRAME\n")
    frames = [b"FRAME\n" + frame for frame in planes]
    frames[place] = frames[place][kept]
    assert_frames(rows(pipe(head + b"".join(frames), status=1).stdout), [place])


def test_thumbnails_and_a_phones_extra_pictures_are_no_frames(pipe):
    exif = Image.Exif()
    exif[0x0110] = "phone"
    gain_map = [picture(40, (80, 60))]
    frames = [with_thumbnail(frame)[0] for frame in JPEGS]
    frames[1] = encode(picture(LENGTHS[1]), "MPO", exif=exif, save_all=True, append_images=gain_map)
    assert_frames(rows(pipe(b"".join(frames)).stdout))


@pytest.mark.parametrize(
    ("stream", "cause"),
    [
        (b"", "before the first frame"),
        (b"\0\0\0\1\x67" + JPEGS[0], "--codec mjpeg"),
        (b"II*\0" + JPEGS[0], "TIFF"),
        (b"YUV4MPEG2 W64 H64 C420p10\nFRAME\n", "yuv420p"),
        (b"YUV4MPEG2 W60000 H60000\nFRAME\n", "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_stream_of_no_use(pipe, stream, cause):
    done = pipe(stream, status=1)
    assert [row["status"] for row in rows(done.stdout)] == ["error"]
    assert cause in done.stderr.decode()


def test_latest_drops_stale_frames_and_counts_them(live):
    process = live("--latest")
    sent = 3000  # their rows would fill the pipe, which is read only when all are sent
    process.stdin.write(b"".join(JPEGS) * (sent // COUNT))
    output, messages = process.communicate()
    found = rows(output)
    assert int(found[-1]["frame"]) == sent > len(found)
    assert f"; {sent - len(found)} dropped" in messages.decode()
    for row in found:
        assert float(row["length_px"]) == pytest.approx(
            LENGTHS[(int(row["frame"]) - 1) % COUNT], abs=2
        )


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("waiting", [1, 12])
def test_a_signal_finishes_the_row_in_hand(live, stop, waiting):
    process = live()
    process.stdin.write(JPEGS[0] * waiting + JPEGS[1][:900])
    output = process.stdout.readline() + process.stdout.readline()
    process.send_signal(stop)
    assert process.wait(60) == 0
    found = rows(output + process.stdout.read())
    assert {(row["status"], row["time"][-1]) for row in found} == {("ok", "Z")}
    assert f"{len(found)} ok" in process.stderr.read().decode()


def test_rows_are_appended(pipe, tmp_path):
    table, lines = tmp_path / "rows.csv", tmp_path / "rows.jsonl"
    for path in (table, table, lines, lines):
        pipe(b"".join(JPEGS), "-o", path)
    assert_frames(rows(table.read_text())[COUNT:])
    assert_frames([json.loads(line) for line in lines.read_text().splitlines()][COUNT:])
    before = table.read_text()
    assert b"other columns" in pipe(JPEGS[0], "--scale", "1", "-o", table, status=2).stderr
    assert table.read_text() == before

    table.write_text(before[:-40])
    pipe(b"".join(JPEGS), "-o", table)
    assert_frames(rows(table.read_text())[-COUNT:])


def test_a_full_disk_leaves_whole_rows(pipe, tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600, 600))

    done = pipe(b"".join(JPEGS), "-o", tmp_path / "rows.csv", status=2, preexec_fn=small_disk)
    assert b"rows.csv: cannot write: File too large" in done.stderr
    text = (tmp_path / "rows.csv").read_text()
    assert text.endswith("Z\n")
    assert 0 < len(rows(text)) < COUNT
    assert b"No space left" in pipe(JPEGS[0], "-o", "/dev/full", status=2).stderr


def test_a_closed_pipe_ends_the_run(live):
    process = live()
    process.stdout.readline()
    process.stdout.close()
    process.stdin.write(JPEGS[0])
    assert process.wait(60) == 2
    assert b"standard output: cannot write: Broken pipe" in process.stderr.read()


def test_run_answers_each_frame_as_it_would_the_file(cli, live, demo_model, rendered):
    photos = sorted((rendered / "images").iterdir())[:3]
    expected = map(json.loads, cli("run", demo_model, *photos).stdout.splitlines())
    process = live(verb=["run", demo_model, "-"])
    for number, (photo, twin) in enumerate(zip(photos, expected, strict=True), 1):
        before = time.time() - 0.001
        process.stdin.write(photo.read_bytes())
        line = json.loads(process.stdout.readline())
        assert before <= datetime.fromisoformat(line.pop("time")).timestamp() <= time.time()
        assert line == twin | {"image": "-", "frame": number}
        assert line["objects"]
    process.terminate()
    assert process.wait(60) == 0
    assert process.stderr.read() == b"3 frames: 0 failed\n"


def test_run_goes_on_after_a_damaged_frame_and_appends(live, demo_model, tmp_path):
    for _ in range(2):
        process = live("-o", tmp_path / "found", verb=["run", demo_model, "-"])
        _, messages = process.communicate(JPEGS[0] + JPEGS[1][:-900] + JPEGS[2])
        assert (process.returncode, messages[:18]) == (1, b"decapod: frame 2: ")
    lines = map(json.loads, (tmp_path / "found").read_text().splitlines())
    failed = [(line["frame"], "error" in line) for line in lines]
    assert failed == 2 * [(1, False), (2, True), (3, False)]


def test_run_drops_stale_frames_too(live, demo_model):
    process = live("--latest", verb=["run", demo_model, "-"])
    output, messages = process.communicate(b"".join(JPEGS) * 100)
    numbers = [json.loads(line)["frame"] for line in output.splitlines()]
    assert numbers[-1] == 100 * COUNT > len(numbers)
    assert f"; {100 * COUNT - len(numbers)} dropped" in messages.decode()


def footprint(process):
    folder = Path(f"/proc/{process.pid}")
    resident = int((folder / "status").read_text().split("RssAnon:")[1].split()[0])
    return resident, len(list((folder / "fd").iterdir()))


def test_memory_and_files_stay_flat_over_100_000_frames(live):
    process = live()
    small = encode(picture(18, (32, 24)))
    burst = small * 24 + small[:-20]  # with a damaged one, as errors may leak too
    process.stdin.write(small)
    output, marks = io.BufferedReader(process.stdout), []
    output.readline()
    for i in range(4000):
        process.stdin.write(burst)
        for _ in range(25):
            last = output.readline()
        if i:
            os.read(process.stderr.fileno(), 4096)
        if i in (200, 3999):
            marks.append(footprint(process))
    assert b",100000," in last
    assert marks[1][0] - marks[0][0] < 256  # kB: under 3 bytes a frame
    assert marks[1][1] == marks[0][1]
