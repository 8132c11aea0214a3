import csv
import datetime

import openpyxl
import pytest
from openpyxl.styles import Font

pytestmark = pytest.mark.usefixtures("workspace")
ADDED = ["kbel_id", "kbel_name", "kbel_confidence"]


def read_csv(path, **dialect):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, **dialect))


@pytest.fixture
def link(kbel, example_index):
    def run(source, out):
        status, _, log = kbel("link", source, "--index", example_index, "--column", "supplier", "--out", out)
        assert status == 0, log
        return log

    return run


def test_other_cells_are_context_and_every_cell_stays_as_typed(link):
    log = link("invoices.csv", "out.csv")
    typed, written = read_csv("invoices.csv"), read_csv("out.csv")
    assert [row[:-3] for row in written] == typed
    assert written[0][-3:] == ADDED
    assert [row[-3] for row in written[1:7]] == ["003", "001", "004", "006", "", "007"]
    assert written[5][-1] == "" and "nothing to link in this column, left as they are (1)" in log


def test_a_spreadsheets_csv_keeps_its_title_blank_rows_and_semicolons(link, workspace):
    typed = "Orders, März;;\r\n;;\r\nno;supplier;note\r\n007;Okonta;1E5\r\n;;\r\n008;Tres Ríos;NA\r\n"
    (workspace / "saved.csv").write_bytes(typed.encode("cp1252"))
    link("saved.csv", "out.csv")
    written = read_csv("out.csv", delimiter=";")
    assert [row[:3] for row in written] == [line.split(";") for line in typed.splitlines()]
    assert [row[3] for row in written[2:]] == ["kbel_id", "012", "", "013"]
    assert (workspace / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")


def test_a_workbook_keeps_its_types_styles_formulas_and_other_sheets(link):
    book = openpyxl.Workbook()
    book.active.title, sheet = "cover", book.create_sheet("orders")
    book["cover"]["A1"] = "Spring"
    sheet.append(["no", "supplier", "date", "amount", "double", "note"])
    sheet.append(["007", "Okonta", datetime.datetime(2024, 2, 1), 12.5, "=D2*2", "=1+1"])
    sheet.append(["008", "Quillfeather", None, 3, "=D3*2", True])
    sheet["F2"].data_type, sheet["B2"].font = "s", Font(bold=True)
    book.save("orders.xlsx")
    link("orders.xlsx", "out.xlsx")
    out = openpyxl.load_workbook("out.xlsx")
    assert out.sheetnames == ["cover", "orders"] and out["orders"]["B2"].font.bold
    for before, after in zip(sheet.iter_rows(), out["orders"].iter_rows(), strict=True):
        assert [(cell.value, cell.data_type) for cell in after[:6]] == [(cell.value, cell.data_type) for cell in before]
    assert [cell.value for cell in out["orders"]["G"]] == ["kbel_id", "012", "008"]


def test_a_second_run_keeps_the_first_answers_and_is_not_swayed_by_them(link):
    link("invoices.csv", "once.xlsx")
    link("once.xlsx", "twice.csv")
    header, *rows = read_csv("twice.csv")
    assert header[5:] == ADDED + [f"{name}_2" for name in ADDED]
    assert [row[:5] for row in rows] == read_csv("invoices.csv")[1:]
    assert all(row[5:8] == row[8:] for row in rows)
