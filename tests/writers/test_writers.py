import csv
import io
import json
import random
import zipfile

import openpyxl
import pytest
from openpyxl.worksheet.table import Table
from rich.cells import cell_len

from kbel_jax import Candidate, Document, KbelError, Link, Span
from kbel_jax.linking.output import linked_document
from kbel_jax.readers.tables import TableOptions, read_table
from kbel_jax.writers import xlsx
from kbel_jax.writers.delimited import write_delimited
from kbel_jax.writers.json_lines import encoded, write_json_lines
from kbel_jax.writers.terminal import table_lines

FORMULAS = ["=1+1", ' =HYPERLINK("x")', "+SUM(A1)", "-2+cmd|' /C calc'!A0", "@SUM(1)"]
PLAIN = [
    "007",
    "1E5",
    "NA",
    "-5",
    "+44 (20) 7946",
    "@handle",
    "=",
    "#N/A",
    "a,b",
    'say "hi"',
    "two\nlines",
    "é😀",
    " x ",
]


def random_rows(seed, cells):
    rng = random.Random(seed)
    return [[f"{rng.choice(cells)}{rng.choice(['', '', ';', '1'])}" for _ in range(4)] for _ in range(40)]


def linked(text, name, document_id="d"):
    link = Link(0, len(text), text, "E1", 0.5, (Candidate("E1", name, 0.5),))
    return Document(document_id, text, (Span(0, len(text)),)), [link]


def through_csv(rows, delimiter):
    write_delimited(rows, out := io.StringIO(newline=""), delimiter)
    return list(csv.reader(io.StringIO(out.getvalue(), newline=""), delimiter=delimiter))


@pytest.mark.parametrize("delimiter", ",;\t")
def test_delimited_cells_round_trip(delimiter):
    rows = random_rows(0, [cell for cell in PLAIN if cell != "="])
    assert through_csv(rows, delimiter) == rows


def test_a_delimited_cell_never_opens_as_a_formula():
    assert through_csv([FORMULAS], ",") == [[f"'{cell}" for cell in FORMULAS]]


@pytest.mark.parametrize("seed", range(3))
def test_workbook_text_round_trips_and_is_never_a_formula(tmp_path, seed):
    rows = random_rows(seed, [*PLAIN, *FORMULAS, "bell\x07"])
    xlsx.write_workbook(rows, tmp_path / "out.xlsx")
    assert [row.cells for row in read_table(tmp_path / "out.xlsx", TableOptions(header_row=0))] == rows
    assert {cell.data_type for row in openpyxl.load_workbook(tmp_path / "out.xlsx").active for cell in row} == {"s"}


def test_a_cell_too_long_for_excel_is_refused_and_not_cut(tmp_path):
    with pytest.raises(KbelError, match=r"row 2.*\.csv"):
        xlsx.write_workbook([["a"], ["x" * 40_000]], tmp_path / "out.xlsx")


def test_an_extended_workbook_keeps_the_saved_results_of_its_formulas(tmp_path):
    book = openpyxl.Workbook()
    book.active.append([2, "=A1*2"])
    book.save(plain := io.BytesIO())
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(computed := io.BytesIO(), "w") as target:
        for name in source.namelist():  # As Excel would have saved it.
            content = source.read(name).replace(b"<v></v>", b"<v />").replace(b"<v/>", b"<v />")
            target.writestr(name, content.replace(b"<v />", b"<v>4</v>"))
    xlsx.extend_workbook(computed.getvalue(), "Sheet", 2, [(1, ["=KB name"])], tmp_path / "out.xlsx")
    for data_only, formula in [(True, 4), (False, "=A1*2")]:
        sheet = openpyxl.load_workbook(tmp_path / "out.xlsx", data_only=data_only).active
        assert list(sheet.values) == [(2, formula, "=KB name")]


@pytest.mark.parametrize("as_table", [False, True])
def test_added_columns_sort_with_their_rows_and_no_widths_overlap(tmp_path, as_table):
    book = openpyxl.Workbook()
    for row in (["no", "item"], [1, "key"]):
        book.active.append(row)
    book.active.column_dimensions.group("B", "Z", outline_level=0)
    if as_table:
        book.active.add_table(Table(displayName="orders", ref="A1:B2"))
    else:
        book.active.auto_filter.ref = "A1:B2"
    book.save(original := io.BytesIO())
    xlsx.extend_workbook(original.getvalue(), "Sheet", 2, [(1, ["kbel_id"]), (2, ["7"])], tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert list(sheet.column_dimensions) == ["B"]
    if as_table:
        table = sheet.tables["orders"]
        assert (table.ref, table.autoFilter.ref, table.column_names) == ("A1:C2", "A1:C2", ["no", "item", "kbel_id"])
    else:
        assert sheet.auto_filter.ref == "A1:C2"


@pytest.mark.parametrize("count", [0, 1, 3])
def test_json_is_written_as_each_link_arrives(count):
    document, out, sizes = Document("d", "é {}", (Span(0, 1, ("7",)),) * count, {"more": {}}), io.BytesIO(), []
    link = Link(0, 1, "é", "7", 0.5, (Candidate("7", "É", 0.5),))

    def links():
        for _ in range(count):
            sizes.append(out.tell())
            yield link

    write_json_lines([(document, links())], out)
    assert out.getvalue().decode() == json.dumps(linked_document(document, [link] * count), ensure_ascii=False) + "\n"
    assert len(set(sizes)) == count


def test_a_file_name_that_is_not_utf8_still_gives_json():
    assert json.loads(encoded(linked("a", "b", "caf\udce9.txt")))["id"] == "caf\udce9.txt"


def test_the_terminal_table_fits_and_text_cannot_steer_it():
    lines = list(table_lines([linked("東京" * 40, "a\x1b[2Jb\nc"), linked("x", "y")], 80, "document"))
    assert len(lines) == 4 and max(map(cell_len, lines)) <= 80
    assert "\x1b" not in lines[2] and r"a\x1b[2Jb c" in lines[2]
    assert len({cell_len(line.partition("E1")[0]) for line in lines[2:]}) == 1
