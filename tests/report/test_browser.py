"""The reports in Debian's Chromium: headless, on local files, driven over a pair of pipes."""

import fcntl
import json
import os
import subprocess

import pytest

pytestmark = pytest.mark.slow

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-sandbox",  # which cannot start as root, as in a container
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-extensions",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


class Browser:
    def __init__(self, profile):
        (its_input, commands), (replies, its_output) = os.pipe(), os.pipe()

        def onto_3_and_4():
            high = [fcntl.fcntl(end, fcntl.F_DUPFD, 10) for end in (its_input, its_output)]
            os.dup2(high[0], 3)
            os.dup2(high[1], 4)

        self.process = subprocess.Popen(
            ["chromium", *FLAGS, f"--user-data-dir={profile}", "about:blank"],
            preexec_fn=onto_3_and_4,
            close_fds=False,
            stderr=subprocess.DEVNULL,
        )
        os.close(its_input)
        os.close(its_output)
        self.commands, self.replies = os.fdopen(commands, "wb"), os.fdopen(replies, "rb")
        self.unread, self.events, self.session = [b""], [], {}
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")

    def close(self):
        self.session = {}
        self.call("Browser.close")
        self.process.wait()
        self.commands.close()
        self.replies.close()

    def receive(self):
        while len(self.unread) == 1:
            more = self.replies.read1(1 << 20)
            assert more, "the browser has gone"
            self.unread = (self.unread[0] + more).split(b"\0")
        message = json.loads(self.unread.pop(0))
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **params):
        command = {"id": 1, "method": method, "params": params, **self.session}
        self.commands.write(json.dumps(command).encode() + b"\0")
        self.commands.flush()
        while "id" not in (reply := self.receive()):
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def heard(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def resize(self, width, height=900):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def open(self, path):
        self.events.clear()
        self.call("Page.navigate", url=path.resolve().as_uri())
        while not self.heard("Page.loadEventFired"):
            self.receive()

    def run(self, script):
        reply = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def requests(self):
        """Every address that the page asked for, but for the data within it."""
        asked = (event["request"]["url"] for event in self.heard("Network.requestWillBeSent"))
        return [url for url in asked if not url.startswith("data:")]

    def complaints(self):
        """Script errors, and what the browser refused to load or could not parse."""
        return self.heard("Runtime.exceptionThrown") + self.heard("Log.entryAdded")

    def click(self, element):
        """With the mouse, so that the element must really be there to be hit."""
        x, y = self.run(
            f"""{{ const it = {element}; it.scrollIntoView({{block: "center", inline: "center"}});
            const box = it.getBoundingClientRect();
            [box.x + box.width / 2, box.y + box.height / 2] }}"""
        )
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def column(self, name):
        return self.run(f"[...{ROWS}].map(row => row.cells[{heading(name)}.cellIndex].textContent)")


LAST = "[...document.querySelectorAll('.grid')].at(-1)"
ROWS = f"{LAST}.querySelector('tbody').rows"


def heading(name):
    return f"[...{LAST}.querySelectorAll('th')].find(th => th.textContent.startsWith('{name}'))"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    started = Browser(tmp_path_factory.mktemp("profile"))
    yield started
    started.close()


def test_each_report_opens_alone_and_fits_the_screen(browser, batch, fitted, watched, inspected):
    pages = [batch.folder / "batch.html", fitted / "fit.html", watched / "watch.html"]
    for path in [*pages, inspected.folder / "bench.html", inspected.folder / "audit.html"]:
        browser.open(path)
        for width in (360, 1280):
            browser.resize(width)
            assert browser.run("document.documentElement.scrollWidth") <= width
        assert browser.requests() == [path.as_uri()]
        assert browser.complaints() == []
        assert browser.run("document.scripts.length") == 1
        assert browser.run(f"{LAST}.querySelector('th').tabIndex") == 0  # the script ran
        assert browser.run("[...document.images].every(image => image.naturalWidth > 0)")


def test_sorting_searching_and_enlarging(browser, batch):
    browser.open(batch.folder / "batch.html")
    at_first = browser.column("Area")
    rising = sorted(filter(None, at_first), key=float)
    assert rising != sorted(rising)  # so that sorting them as text would show
    for expected in ([*rising, "", ""], [*rising[::-1], "", ""], at_first):
        browser.click(heading("Area"))
        assert browser.column("Area") == expected
    browser.click(f"{LAST}.querySelector('input')")
    browser.call("Input.insertText", text="<B>")
    assert browser.column("Photo") == ["photos/<b>.jpg"] * 25
    browser.click("document.images[0]")
    browser.call("Input.dispatchKeyEvent", type="keyDown", key="ArrowRight")
    caption = browser.run("document.querySelector('dialog[open] h3').textContent")
    assert caption == f"photos/<b>.jpg, animal {browser.column('No.')[1]}"
    assert browser.complaints() == []


def test_a_wide_table_is_printed_whole(browser, build, cli, demo_model, tmp_path):
    subprocess.run([build / "render", "morph", tmp_path, "2", "3"], check=True)
    options = ["--model", demo_model.parent / "rendered-morph", "--depth", "depth"]
    cli("measure", "morph", "images", *options, "--report", "r.html", cwd=tmp_path)
    browser.open(tmp_path / "r.html")
    seen = f"[...{LAST}.querySelectorAll('table')].filter(table => table.offsetWidth)"
    cells = f"""{seen}.flatMap(table => [...table.rows[0].cells].map(
        th => [...table.rows].map(row => row.cells[th.cellIndex].textContent).join()))"""
    on_screen = browser.run(cells)
    browser.resize(720)  # A4 within its margins
    browser.call("Emulation.setEmulatedMedia", media="print")
    browser.run("dispatchEvent(new Event('beforeprint'))")
    on_paper, edges = browser.run(cells), browser.run(f"{seen}.map(table => table.offsetWidth)")
    browser.run("dispatchEvent(new Event('afterprint'))")
    browser.call("Emulation.setEmulatedMedia", media="")
    assert set(on_paper) == set(on_screen) and len(edges) > 1 and max(edges) <= 720
    assert browser.run(cells) == on_screen


def test_ten_thousand_animals(browser, cli, page, tray, tmp_path):
    for i in range(100):
        tray(tmp_path / "photos" / f"{i}.jpg", 10, 10, i, cut=True)
    outputs = ["-o", "rows.csv", "--report", path := tmp_path / "many.html"]
    cli("measure", "crayfish", "photos", "--threshold", "--threads", 1, *outputs, cwd=tmp_path)
    assert path.stat().st_size < 20e6
    report = page(path)
    assert report.tiles["Animals"] == "10000"
    areas = sorted((row["Area px"] for row in report.rows("Each animal")), key=float)

    browser.open(path)
    assert browser.run("document.querySelectorAll('*').length") < 10000  # what keeps it quick
    assert [status[:5] for status in browser.column("Status")] == ["check"] * 100 + ["ok"] * 100
    browser.click(heading("Area"))
    browser.click(heading("Area"))
    browser.click(f"{LAST}.querySelector('button')")
    assert browser.column("Area") == areas[::-1][:400]
    assert browser.run(f"{LAST}.querySelector('.tally').textContent").startswith("400 of 10100")
    assert (browser.requests(), browser.complaints()) == ([path.as_uri()], [])
