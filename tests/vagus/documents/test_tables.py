import io
import zipfile
from datetime import date, datetime
from pathlib import Path

import openpyxl
import pytest

from tests.harness.documents import saved, workbook
from vagus import VagusError
from vagus.documents import kind_of, read_document


def rows(data, name=""):
    return read_document(data, name, rows=True).parts[0].rows


def changed(data, member, old, new):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(file, "w") as target:
        assert old in source.read(member)
        for name in source.namelist():
            content = source.read(name)
            target.writestr(name, content.replace(old, new) if name == member else content)
    return file.getvalue()


def test_every_sheet_is_read_with_its_title_and_gaps():
    data = workbook(Costs=[["2024"], [], [], ["rent", 740]], Notes=[["a|b\nc"]], Empty=[])

    assert read_document(data).text == (
        "[sheet Costs]\n| 2024 |  |\n\n| rent | 740 |\n\n"
        "[sheet Notes]\n| a\\|b<br>c |\n\n[sheet Empty]"
    )


def test_values_read_as_a_person_means_them():
    cells = {
        0.1 + 0.2: "0.3",
        100.1 - 100: "0.1",
        1e-7: "0.0000001",
        12345678901234: "12345678901234",
        (1234.5, '#,##0.00 "€"'): "1234.50 €",
        (-5, "[$£-809]0.00;[Red]0.00"): "-5.00 £",
        (4, '"R$" 0.00'): "4.00 R$",
        (4, '0.00 "kr"'): "4.00 kr",
        (7000, '0,"K"'): "7000",
        (1234.567, "0"): "1234.567",
        (0.07, "0%"): "7%",
        (1067, "00000"): "01067",
        (1.5, "[h]:mm"): "36:00:00",
        (0.5, "h:mm"): "12:00",
        date(2024, 2, 1): "2024-02-01",
        datetime(2024, 2, 1, 9, 30): "2024-02-01 09:30",
        True: "TRUE",
        "007": "007",
    }

    assert rows(workbook(Sheet=[list(cells)])) == [list(cells.values())]


def test_a_formula_gives_its_result_or_else_itself():
    uncalculated = workbook(Sheet=[[1, 2, "=A1+B1"]])
    calculated = changed(uncalculated, "xl/worksheets/sheet1.xml", b"<v>0</v>", b"<v>3</v>")
    zero = changed(uncalculated, "xl/workbook.xml", b' fullCalcOnLoad="1"', b"")
    blank = changed(zero, "xl/worksheets/sheet1.xml", b"<v>0</v>", b"")

    results = [rows(data)[0][2] for data in (uncalculated, calculated, zero, blank)]

    assert results == ["=A1+B1", "3", "0", "=A1+B1"]
    assert "without a result" in read_document(blank).problems[0]


def test_a_stray_cell_far_away_adds_one_row():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "near", "far"

    assert rows(saved(book)) == [["near", ""], ["", "far"]]


def test_an_exporters_wrong_size_or_styles_lose_nothing():
    data = workbook(Sheet=[["rent", 740], ["gas", 60]])
    small = changed(data, "xl/worksheets/sheet1.xml", b'ref="A1:B2"', b'ref="A1"')
    odd = changed(data, "xl/styles.xml", b'patternType="none"', b'patternType="odd"')

    assert rows(small) == rows(odd) == [["rent", "740"], ["gas", "60"]]
    assert "15% reads as 0.15" in read_document(odd).caveats[0]


def test_old_excel_keeps_its_formats():
    # Saved by LibreOffice.
    assert read_document(Path(__file__).with_name("costs.xls")).text == (
        "[sheet Costs]\n| Müller 房租 | 1234.50 € | 15.5% | 01067 | 1234.567 |\n"
        "| 2024-02-01 | 36:00:00 | 12:00 | TRUE | #DIV/0! |\n\n"
        "[sheet Empty]\n\n[sheet Old (hidden)]\n| 740 |"
    )


@pytest.mark.parametrize("name", ["costs.xlsx", "lease.docx"])
def test_a_file_of_no_bytes_is_not_taken_for_an_empty_document(name):
    with pytest.raises(VagusError, match="is empty"):
        read_document(b"", name)


@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|"])
@pytest.mark.parametrize("start", ["", "sep={}\r\n", "Account 12, March\r\n\r\n"])
def test_csv_keeps_every_value_whatever_its_delimiter(delimiter, start):
    lines = [["Name", "Zip", "Sum"], ["Müller", "01067", '"740,50 €"'], ['"a\nb"', "1e5", "=1+1"]]
    text = start.format(delimiter) + "".join(delimiter.join(line) + "\r\n" for line in lines)

    assert rows(text.encode("cp1252"), "bank.csv")[-3:] == [
        ["Name", "Zip", "Sum"],
        ["Müller", "01067", "740,50 €"],
        ["a\nb", "1e5", "=1+1"],
    ]


def test_decimal_commas_are_no_delimiters():
    assert rows(b"rent;740,50\ngas;60,00\n", "a.csv") == [["rent", "740,50"], ["gas", "60,00"]]
    assert rows(b"rent;740,50\ngas;60,00;May\n", "a.csv")[0] == ["rent", "740,50"]
    assert rows(b"sum\r\n740,50\r\n", "a.csv") == [["sum"], ["740,50"]]
    assert rows(b"x,y\n740,50\n", "a.csv") == [["x", "y"], ["740", "50"]]


def test_a_space_before_a_quoted_value_does_not_split_it():
    assert rows(b'item, sum\n740, "rent, May"\n', "a.csv")[1] == ["740", "rent, May"]


def test_an_open_quote_swallows_no_rows():
    document = read_document(b'item,sum\n"rent,740\ngas,60\n', "a.csv")

    assert document.text.endswith("740\ngas,60\n") and "quotes" in document.problems[0]


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        ("csv", "rent\t\t740\r\n".encode("utf-16")),
        ("html", b"<table><tr><td>rent<td><td>740</table>"),
        (
            "html",
            b'<?xml version="1.0"?><Workbook><Worksheet><Table><Row><Cell><Data>rent</Data></Cell>'
            b'<Cell ss:Index="3"><Data>740</Data></Cell></Row></Table></Worksheet></Workbook>',
        ),
        ("sheet", workbook(Sheet=[["rent", None, 740], [None, "x"]])),
    ],
    ids=["tabs", "html", "xml", "xlsx"],
)
def test_a_banks_xls_is_read_as_what_it_really_is(kind, data):
    assert kind_of(data, "export.xls") == kind
    assert "| rent |  | 740 |" in read_document(data, "export.xls").text
