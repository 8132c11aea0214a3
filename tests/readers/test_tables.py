import csv
import datetime
import io
import random

import openpyxl
import pytest

from kbel_jax.errors import KbelError
from kbel_jax.readers.tables import TableOptions, read_table

HEADER = ["id", "name", "city"]
ROWS = [["007", "Café Müller", "Köln"], ["1E5", "NA", "Oslo"]]
CLEAN = "id,name,city\n007,Café Müller,Köln\n1E5,NA,Oslo\n"


def filled(table):
    return [row.cells for row in table if not row.is_blank]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|"])
@pytest.mark.parametrize(
    "above",
    ["", "Shops\n", "Shops,,\n,,\n", "Shops in 2024\nExported:,2024-01-02\n\n", "# made by a script\n#\n", "\n\n"],
)
def test_a_table_reads_the_same_however_it_was_saved(write, encoding, delimiter, above):
    text = (above + CLEAN.replace("Köln\n", "Köln\n\n,,\n")).replace(",", delimiter).replace("\n", "\r\n")
    table = read_table(write("t.csv", text, encoding))
    assert (table.header, filled(table), table.delimiter) == (HEADER, ROWS, delimiter)
    assert table.header_row == above.count("\n") + 1


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("cell", ["é", "½ × ¾ ±§¶", "™®©", "ÅÄÖ ÉÈ", "€5 “x” —", "charset=koi8-r ü"])
def test_short_tables_decode_rightly(write, encoding, cell):
    table = read_table(write("t.csv", f"{cell}\n{cell}!\n", encoding))
    assert (table.header, filled(table)) == ([cell], [[f"{cell}!"]])


@pytest.mark.parametrize("seed", range(10))
def test_random_symbols_decode_rightly(write, seed):
    rng = random.Random(seed)
    for _ in range(20):
        text = " ".join(rng.choices("#$%aZ1éÃßø½×™€—“§ÿ", k=rng.randint(1, 6)))
        for encoding in ("utf-8", "utf-8-sig", "cp1252", "utf-16"):
            assert read_table(write("t.csv", text, encoding)).header == [text]


def test_one_late_accent_decides_the_encoding(write):
    table = read_table(write("t.csv", "a,b\n" + "x,y\n" * 30_000 + "x,Zoë\n", "cp1252"))
    assert filled(table)[-1] == ["x", "Zoë"]
    assert table.notes == ["Encoding: Windows-1252 (--encoding)."]


def test_other_encodings_can_be_named(write):
    path = write("t.csv", "a,b\nx,東京\n", "shift_jis")
    assert filled(read_table(path, TableOptions(encoding="shift_jis"))) == [["x", "東京"]]
    with pytest.raises(KbelError, match="unknown encoding"):
        read_table(path, TableOptions(encoding="nonsense"))


@pytest.mark.parametrize(
    ("text", "header", "rows"),
    [
        ("city\nParis, France\nOslo, Norway\n", ["city"], [["Paris, France"], ["Oslo, Norway"]]),
        ("name\nAcme\nPell, Marsh\nBolt\n", ["name"], [["Acme"], ["Pell, Marsh"], ["Bolt"]]),
        ("name\nA|B\nC\nD|E|F\n", ["name"], [["A|B"], ["C"], ["D|E|F"]]),
        ("name,aka\nAa,x|y|z\nBb,u|v|w\n", ["name", "aka"], [["Aa", "x|y|z"], ["Bb", "u|v|w"]]),
        ("name;price\nAa, Bb;1,5\nCc, Dd;2,5\n", ["name", "price"], [["Aa, Bb", "1,5"], ["Cc, Dd", "2,5"]]),
        ("name,aka\nAa\nBb\nCc,d\n", ["name", "aka"], [["Aa", ""], ["Bb", ""], ["Cc", "d"]]),
        (",name\n0,Aa\n1,Bb\n", ["", "name"], [["0", "Aa"], ["1", "Bb"]]),
        ("#,name\n1,Aa\n", ["#", "name"], [["1", "Aa"]]),
        ("name,n\n#1 Dad mug,1\n# 2 pencil,2\n", ["name", "n"], [["#1 Dad mug", "1"], ["# 2 pencil", "2"]]),
        ("# by Ann, today\nid,name\n1,Aa\n", ["id", "name"], [["1", "Aa"]]),
        ("Shops,draft\nid,name,city\n1,Aa,Ely\n", ["id", "name", "city"], [["1", "Aa", "Ely"]]),
        ("By,Ann\n\nname,aka,city\nAa,A,Ely\n", ["name", "aka", "city"], [["Aa", "A", "Ely"]]),
        ("Shops,\nname,aka\n" + "Aa,\n" * 8, ["name", "aka"], [["Aa", ""]] * 8),
        ("sep=;\nid;name\n1;Aa\n", ["id", "name"], [["1", "Aa"]]),
        ("Shops, 2024\nid;name\n1;Aa\n", ["id", "name"], [["1", "Aa"]]),
        ('id, name\n1, "Aa, Inc."\n', ["id", "name"], [["1", "Aa, Inc."]]),
        ("id,name\r1,Aa\r", ["id", "name"], [["1", "Aa"]]),
        ("id,name\n1,a\u2028b\x85c\n", ["id", "name"], [["1", "a\u2028b\x85c"]]),
        ("id,name\n1,Aa\0\0\n", ["id", "name"], [["1", "Aa"]]),
        ('id\tname\n1\t"Weird" Al\n2\t"open\n', ["id", "name"], [["1", '"Weird" Al'], ["2", '"open']]),
        ("Q1,Aa\nQ22,Bb\n", ["", ""], [["Q1", "Aa"], ["Q22", "Bb"]]),
        ("name,2020,2021\nAa,1,2\n", ["name", "2020", "2021"], [["Aa", "1", "2"]]),
        ("id,name,\n1,Aa,x\n2,Bb,y\n", ["id", "name", ""], [["1", "Aa", "x"], ["2", "Bb", "y"]]),
        ("name,city,\nAa,Ely,x\nBb,Rye,y\n", ["name", "city", ""], [["Aa", "Ely", "x"], ["Bb", "Rye", "y"]]),
    ],
)
def test_awkward_layouts(write, text, header, rows):
    table = read_table(write("t.csv", text))
    assert (table.header, filled(table)) == (header, rows)


def test_every_row_is_exposed_with_its_line(write):
    table = read_table(write("t.csv", 'Title\n\na,b\n" x ","two\nlines"\n\n=1+1,\n'))
    assert [tuple(row) for row in table.preamble] == [(1, ["Title"]), (2, [])]
    assert [tuple(row) for row in table] == [(4, [" x ", "two\nlines"]), (6, ["", ""]), (7, ["=1+1", ""])]
    assert table.position("B", "--column") == 1
    with pytest.raises(KbelError, match=r'no column "c". Give --column one of "a", "b"'):
        table.position("c", "--column")


def test_header_row_and_delimiter_can_be_set(write):
    path = write("t.csv", "a:b\nc:d\ne:f\n")
    assert filled(read_table(path, TableOptions(delimiter=":", header_row=2))) == [["e", "f"]]
    table = read_table(path, TableOptions(delimiter=":", header_row=0))
    assert (table.columns, len(filled(table))) == (["column 1", "column 2"], 3)
    with pytest.raises(KbelError, match="line 9: there is no header"):
        read_table(path, TableOptions(header_row=9))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,name\n1,Aa\n2,Pell, Marsh\n3,Cc\n", "line 3: this row has 3 cells, but the header on line 1 has 2"),
        ("id,name\n1,Aa, Inc\n2,Pell, Marsh\n", "line 2: this row has 3 cells"),
        ("name,city\nAa,Ely\nBb, Inc,Rye\nCc, Inc,Ayr\n", "line 3: this row has 3 cells"),
        ('id,name\n1,"Aa\n2,Bb\n', "line 2: a quote is never closed"),
        ("\n , \n", "the table is empty"),
        (b"\xd0\xcf\x11\xe0\x00\x00\x03\x00", "binary file"),
        (b"PK\x03\x04\x00broken", "not a readable XLSX"),
        ("id,name\n1,é\n".encode("utf-16-le"), "--encoding"),
    ],
)
def test_faults_are_named(write, content, message):
    with pytest.raises(KbelError, match=message):
        list(read_table(write("t.csv", content)))


@pytest.mark.parametrize("seed", range(60))
def test_random_tables_come_back_as_written(write, seed):
    rng = random.Random(seed)
    pieces = ["Acme", "007", "1E5", "NA", ",", ";", "|", '"', "\n", " ", "é", "東京", "😀", "\t", "#", "=A1"]
    header = [f"col {letter}" for letter in "abcdef"[: rng.randint(2, 6)]]
    rows = [["".join(rng.choices(pieces, k=rng.randint(0, 4))) for _ in header] for _ in range(rng.randint(1, 20))]
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=rng.choice(",;\t|")).writerows([header, *rows])
    table = read_table(write("t.csv", buffer.getvalue(), rng.choice(["utf-8", "utf-8-sig", "utf-16"])))
    assert (table.header, [row.cells for row in table]) == (header, rows)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for number, row in enumerate(rows, 1):
            for column, cell in enumerate(row, 1):
                value, number_format = cell if isinstance(cell, tuple) else (cell, None)
                written = sheet.cell(number, column, value)
                written.number_format = number_format or written.number_format
    book.save(path)
    return path


def test_xlsx_cells_read_as_they_are_shown(tmp_path):
    shown = {
        (7, "000"): "007",
        (5551234, "000\\-0000"): "555-1234",
        (7.0, None): "7",
        (1.5, "#,##0.00"): "1.50",
        (1.234, "0.0"): "1.234",
        (0.1 + 0.2, None): "0.3",
        (0.07, "0%"): "7%",
        (4006381333931, None): "4006381333931",
        (datetime.date(2020, 1, 2), None): "2020-01-02",
        (datetime.datetime(2020, 1, 2, 3, 4), None): "2020-01-02 03:04:00",
        (datetime.time(3, 4), None): "03:04",
        (True, None): "TRUE",
        ("1E5", None): "1E5",
        ("=A1", None): "=A1",
    }
    path = workbook(tmp_path / "t.xlsx", data=[["name", "value"], *(["x", cell] for cell in shown)])
    assert [row.cells[1] for row in read_table(path)] == list(shown.values())


def test_xlsx_sheets_and_titles(tmp_path):
    data = [[None, "Shops"], [], [None, *HEADER], *([None, *row] for row in ROWS)]
    path = workbook(tmp_path / "t.xlsx", About=[["Read me"], ["Hello"]], Data=data)
    table = read_table(path)
    assert (table.sheet, table.header_row, table.header[1:]) == ("Data", 3, HEADER)
    assert [(row.number, row.cells[1:]) for row in table] == [(4, ROWS[0]), (5, ROWS[1])]
    assert table.notes[0] == 'Sheet: "Data", the largest; not read: "About" (--sheet).'
    assert [read_table(path, TableOptions(sheet=sheet)).sheet for sheet in ("about", "2")] == ["About", "Data"]
    with pytest.raises(KbelError, match=r'no sheet "x". Give --sheet one of "About", "Data"'):
        read_table(path, TableOptions(sheet="x"))
