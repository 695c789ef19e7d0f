"""A workbook gives the model of the CSV file with its values, or a message that says why not."""

import random
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from workbooks import workbook_bytes

HEADER = ["when", "a", "kind", "y"]
KINDS = ['6" & <more>', "Küche", "a,b"]


def rows_of(draw, count=40):
    start = datetime(2024, 2, 28, 23)
    return [
        [start + timedelta(minutes=10 * i), draw.gauss(0, 1e3), draw.choice(KINDS), draw.random()]
        for i in range(count)
    ]


def fingerprint(nnrun, source, *words):
    return nnrun.train(*words, data__train=source, model__delays="0:1", train__epochs=1)[
        "fingerprint"
    ]


def refusal(nnrun, source):
    return nnrun("check", "job.toml", status=2, data__train=source).stderr


@pytest.mark.parametrize("seed", range(12))
def test_a_sheet_in_any_spelling_gives_its_values(nnrun, seed):
    draw = random.Random(seed)
    rows = rows_of(draw, 9000 if seed == 0 else 40)  # That one is parsed in several pieces.
    rows[7][1] = None
    nnrun.write_table("data.csv", HEADER, rows)
    above = draw.choice([[], [["Rig 7"], [], ["Operator", "N. N."]]])
    below = draw.choice(
        [[], [[], ["Source: the logger"]], [["Mean", 1, None, 2], ["Max", 3, None, 4]]]
    )
    margin = [None] * draw.randrange(3)
    sheets = {
        "Notes": [["y"], ["The yield"]],
        "Data": [margin + it for it in [*above, HEADER, *rows, *below]],
    }
    Path("book.xlsx").write_bytes(workbook_bytes(sheets, draw))
    assert fingerprint(nnrun, "book.xlsx") == fingerprint(nnrun, "data.csv")


def test_sheets_are_named_where_several_fit(nnrun):
    draw = random.Random(0)
    june, july = rows_of(draw), rows_of(draw)
    nnrun.write_table("data.csv", HEADER, july)
    expected = fingerprint(nnrun, "data.csv", "--out=run")
    Path("book.xlsx").write_bytes(
        workbook_bytes({"June": [HEADER, *june], "July": [HEADER, *july]}, draw)
    )
    assert 'the sheets "June", "July", and each may be meant' in refusal(nnrun, "book.xlsx")
    assert 'no sheet "May"' in refusal(nnrun, "book.xlsx:May")
    assert fingerprint(nnrun, "{ file = 'book.xlsx', sheet = 'July' }") == expected
    assert fingerprint(nnrun, "book.xlsx:july", "--out=sheet") == expected
    assert nnrun("verify", "sheet").returncode == 0
    answers = [
        [row[-1] for row in nnrun.predict("run", it)] for it in ("data.csv", "book.xlsx:July")
    ]
    assert answers[0] == answers[1]
    assert 'no variable or sheet "July"' in refusal(nnrun, "data.csv:July")

    july[20][1] = "oops"
    Path("book.xlsx").write_bytes(workbook_bytes({"July": [[], HEADER, *july]}, draw))
    assert 'book.xlsx:July:23: "oops" in column "a"' in refusal(nnrun, "book.xlsx")


def test_a_workbook_that_openpyxl_saved(nnrun):
    book = pytest.importorskip("openpyxl").Workbook()
    rows = [
        [when, round(a, 3), KINDS[i // 15], round(y, 5)]
        for i, (when, a, _, y) in enumerate(rows_of(random.Random(1)))
    ]
    nnrun.write_table("data.csv", HEADER, rows)
    for row in [HEADER, *rows]:
        book.active.append(row)
    book.active.merge_cells("C2:C16")
    book.active["B3"] = str(rows[1][1]).replace(".", ",") + "0"
    book.copy_worksheet(book.active).sheet_state = "hidden"
    book.save("book.xlsx")
    assert fingerprint(nnrun, "book.xlsx") == fingerprint(nnrun, "data.csv")
    book.active["D5"] = "=1+1"
    book.save("book.xlsx")
    assert ":5: the formula in column 4 has no stored result" in refusal(nnrun, "book.xlsx")
    book.active["D5"], book.active["XFD1000000"] = 1, "far"
    book.save("book.xlsx")
    assert "the limit is 268435456 cells" in refusal(nnrun, "book.xlsx")


def test_other_formats_are_refused_with_what_to_do(nnrun):
    whole = workbook_bytes({"Data": [HEADER, *rows_of(random.Random(0))]}, random.Random(0), False)
    for content, advice in [
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "save it as .xlsx"),
        (b"PAR1\x15\x04", "pandas.read_parquet"),
        (whole[:-40], "cut short"),
        (whole.replace(b"when", b"what").replace(b"hen<", b"hat<"), "damaged"),
    ]:
        Path("file").write_bytes(content)
        assert advice in refusal(nnrun, "file")
