"""Tables as spreadsheets save them give the clean fit; broken input gives file and cause."""

import copy
import json
import re

import numpy as np
import pytest

AREAS = np.random.default_rng(0).integers(1800, 6000, 16) / 2
CLEAN = "name,area,weight\n" + "".join(
    f"c{i},{area:.1f},{area / 100 + i % 3:.3f}\n" for i, area in enumerate(AREAS)
)
HEADER, BODY = CLEAN.split("\n", 1)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
LINEAR = ("--method", "linear")

SAVED_AS = {
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "quoted decimal commas": re.sub(r"(\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "thousands": re.sub(r";(\d)(\d{3}),", r";\1.\2,", EUROPEAN).replace(",0;", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "titles": 'Tank 3, March, "week" 2, by the pier\nsep=;\nweight;in grams\n\n' + EUROPEAN,
    "empty rows and columns": ",,,,\n\n".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "case and spaces": "NAME , area\u00a0, Weight\n" + BODY.replace(",", " ,  "),
    "units and totals": f"{HEADER}\n,mm2,g\n{BODY}Total:,30000.0,320.000\nweighed wet\n",
    "gaps": CLEAN + "c20,,12.000\nc21,1000.0,NA\nc22,1000.0\n",
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_spreadsheet_forms(form, table, fit):
    assert fit(table(SAVED_AS[form]), *LINEAR).stored == fit(table(CLEAN), *LINEAR).stored


def test_predict_writes_plain_csv_and_reads_a_pipe(table, fit, cli):
    path = fit(table(CLEAN), *LINEAR).path
    plain = cli("predict", path, table(CLEAN)).stdout
    assert plain.startswith(f"{HEADER},weight_fit,weight_low,weight_high,status,reason\n")
    assert cli("predict", path, "-", input=EUROPEAN).stdout == plain


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (HEADER, "no column of numbers"),
        (CLEAN.encode("utf-16"), "is not UTF-8 text"),
        (CLEAN.replace("area", "gr\xf6\xdfe").encode("latin-1"), "is not UTF-8"),
        ('{"image": "a.jpg"}', "is JSON"),
        (CLEAN.replace("weight", "grams"), "no column 'weight'; line 1 has: name, area, grams"),
        (CLEAN.replace("name", "Area"), "line 1: two columns are named 'area'"),
        (CLEAN + "c,1000.0,1O.5\n", "line 18: weight '1O.5' is not a number"),
        (CLEAN + '"two\nlines",1000.0,10\nc,1e3x,10\n', "line 20: area '1e3x' is not a number"),
        (re.sub(r"(\.\d),", r"\1 mm2,", CLEAN), "mm2' is not a number"),
        (CLEAN + "c,1e999,10\n", "line 18: area '1e999' is too large"),
        (CLEAN + "c,1000,5,10,5\n", "line 18: 5 cells, but the header on line 1 names 3"),
        (CLEAN + 'c,"1,234",10\n', "line 18: area '1,234' may be a decimal or thousands"),
        (EUROPEAN + "c;1.234;10\n", "line 18: area '1.234' may be a decimal or thousands"),
        (CLEAN.replace("c3,", '"c3,'), "line 5: a quotation mark"),
        ("\n".join(CLEAN.split("\n")[:10]), "9 usable rows, and a fit needs at least 10"),
        (re.sub(r",[\d.]+\n", ",5\n", CLEAN), "every row has the same value"),
        ("weight" + ",x" * 2000, "more than 2000 columns"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_broken_tables(content, cause, table, refusal):
    message = refusal(table(content))
    assert "table.csv: " in message
    assert cause in message


def test_a_huge_or_missing_table(tmp_path, refusal):
    assert "huge.csv: cannot read" in refusal(tmp_path / "huge.csv")
    with (tmp_path / "huge.csv").open("wb") as huge:
        huge.truncate(300 << 20)
    assert "larger than the limit of 256 MB" in refusal(tmp_path / "huge.csv")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--method", "forest"], "'forest' is not a method"),
        (["--method", "power"], "line 18: a power law needs values above zero"),
        (["--features", "area,weight"], "'weight' cannot be a feature"),
        (["--features", "girth"], "no column 'girth'"),
        (["--by", "sex"], "no column 'sex'"),
        (["--target", "area"], "give each option once"),
    ],
)
def test_impossible_requests(options, cause, table, refusal):
    assert cause in refusal(table(CLEAN + "c,1000.0,-1\n"), *options)


def test_an_output_never_replaces_an_input(table, fit, cli):
    path = table(CLEAN)
    fitted = fit(path, *LINEAR)
    stored = fitted.stored
    cli("fit", path, "--target", "weight", "-o", path, status=2)
    cli("fit", path, "--target", "weight", "--held-out", path, "-o", fitted.path, status=2)
    cli("predict", fitted.path, path, "-o", path, status=2)
    cli("predict", fitted.path, path, "-o", fitted.path, status=2)
    assert (path.read_text(), fitted.stored) == (CLEAN, stored)


def places(value, path=()):
    """The path of every field, and of the first item of every list."""
    keys = value if isinstance(value, dict) else [0] if isinstance(value, list) else []
    for key in keys:
        yield (*path, key)
        yield from places(value[key], (*path, key))


def replaced(stored, path, value):
    stored = parent = copy.deepcopy(stored)
    for key in path[:-1]:
        parent = parent[key]
    if value is None:
        del parent[path[-1]]
    else:
        parent[path[-1]] = value
    return json.dumps(stored)


@pytest.mark.parametrize("method", ["power", "knn", "svr"])
def test_every_field_of_a_fit_is_checked(method, table, fit, cli):
    sizes = table(CLEAN)
    fitted = fit(sizes, "--method", method)
    broken = [replaced(fitted.stored, p, v) for p in places(fitted.stored) for v in (None, [[]])]
    model = ("targets", 0, "models", 0)
    impossible = [
        (("version",), 2),
        (("seen", "image_width"), 2**40),
        ((*model, "method"), "forest"),
        ((*model, "kind"), "curled"),
        ((*model, "interval", "margin"), -1),
        ((*model, "features", 0, "low"), 1e9),
    ]
    if method != "power":
        impossible.append(((*model, "features", 0, "scale"), 0))
        impossible.append(((*model, "neighbours" if method == "knn" else "gamma"), 0))
    broken += [replaced(fitted.stored, path, value) for path, value in impossible]
    for text in [*broken, fitted.path.read_text()[:200], "[" * 10000, CLEAN]:
        done = cli("predict", table(text, "broken.json"), sizes, status=2)
        assert "broken.json: " in done.stderr


def test_a_name_in_another_encoding_is_explained(table, cli):
    sizes = table(CLEAN.replace("name", "image").replace("c1,", "\xe9,"))
    sheet = table(sizes.read_text().encode("latin-1"), "sheet.csv")
    options = ["--truth", sheet, "--target", "weight", *LINEAR, "-o", "-"]
    notes = cli("fit", sizes, *options, errors="replace").stderr
    assert "sheet.csv: 1 row left out, with a name that is not UTF-8" in notes
