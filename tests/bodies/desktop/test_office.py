import io
import zipfile
from datetime import date, datetime, time, timedelta

import docx
import openpyxl
import pytest
import xlsxwriter
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from python_calamine import CalamineWorkbook

from bodies.desktop.office import workbook

pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells")

RENT = [["Item", "Cost"], ["Rent, May", 740], ["Tea", -2.5]]
REPORT = """# 报告 Report

Some **bold *and* italic**, ~~old~~, `code`, a [link](https://example.com/a?b=1&c=2),
[a trap](file:///etc/passwd), <b>tags</b> and **注意：**中文.

3. three
4. four
   - inner
     1. deepest

> A quote

| Item | Cost |
|---|--:|
| Rent \\| May | 740 |

```
if a < b:
\tpass
```
"""


def sheets(source):
    book = openpyxl.load_workbook(io.BytesIO(source) if isinstance(source, bytes) else source)
    return {sheet.title: [list(row) for row in sheet.values] for sheet in book}


def made(content):
    return sheets(workbook.make(content)[0])


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def texts(path):
    return [paragraph.text for paragraph in docx.Document(path).paragraphs]


@pytest.mark.parametrize(
    "content",
    [
        'Item,Cost\r\n"Rent, May",740\r\nTea,-2.5\r\n',
        "\ufeffItem\tCost\nRent, May\t740\nTea\t-2.5",
        "Item;Cost\nRent, May;740\nTea;-2,50\n",
        "| Item | Cost |\n|:-|--:|\n| Rent, May | **740** |\n| Tea | -2.5 |",
        "Item | Cost\n--- | ---\nRent, May | 740\nTea | -2.5",
        "[sheet Sheet1]\n| Item | Cost |\n| Rent, May | 740 |\n| Tea | -2.5 |",
        '```csv\nItem, Cost\n"Rent, May", 740\nTea, -2.5\n```',
        '[{"Item": "Rent, May", "Cost": 740}, {"Item": "Tea", "Cost": -2.5}]',
    ],
)
def test_a_table_is_taken_however_a_model_writes_it(content):
    assert made(content) == {"Sheet1": RENT}


def test_only_what_has_one_reading_becomes_a_number_or_a_date():
    read = {"0": 0, "-12.50": -12.5, "+3.5": 3.5, "1,234.50": 1234.5, "$1,200": 1200, "7%": 0.07}
    read |= {"1.234,50 €": 1234.5, "2024-02-29": datetime(2024, 2, 29), "25000000000": 25e9}
    read |= {"2024-05-01 08:30": datetime(2024, 5, 1, 8, 30), "0.30000000000000004": 0.3}
    texts = [
        "007",
        "4111111111111111",
        "5551234567",
        "+4915112345678",
        "1,234",
        "03/04/2024",
        "1e5",
    ]
    texts += ["2023-02-29", "1800-01-01", "2024-05-01T08:30:00Z", "nan", "١٢", "10,11", "1.2.3"]
    texts += [
        "=1+1",
        "{=A1}",
        "+A1",
        "-x",
        "@a",
        "https://example.com",
        "<r><t>x</t></r>",
        "_x0041_",
    ]
    cells = [*read, *texts]
    data, _ = workbook.make("\t".join("h" * len(cells)) + "\n" + "\t".join(cells))
    row = CalamineWorkbook.from_filelike(io.BytesIO(data)).get_sheet_by_index(0).to_python()[1]
    assert row[len(read) :] == texts
    assert sheets(data)["Sheet1"][1][: len(read)] == list(read.values())
    sheet = parts(io.BytesIO(data))["xl/worksheets/sheet1.xml"]
    assert b"<f" not in sheet and b"hyperlink" not in sheet


def test_a_point_that_may_group_digits_is_not_taken_for_the_decimal_one():
    assert made("a;b;c\n1.234;1.234;0.125\n740;2.5;1")["Sheet1"][1] == ["1.234", 1.234, 0.125]


def test_a_column_of_codes_stays_text_throughout():
    assert made("Zip,Ref,N\n10115,0042,1\n80331,1234,2")["Sheet1"][2] == ["80331", "1234", 2]


def test_odd_lines_are_data_and_none_is_lost():
    content = '# of items,Note\n1,"two\n## lines"\n2,5" nail\n\n3,"open\n'
    assert made(content)["Sheet1"] == [
        ["# of items", "Note"],
        [1, "two\n## lines"],
        [2, '5" nail'],
        [None, None],
        [3, '"open'],
    ]
    assert made("| a | b |\n| - | - |")["Sheet1"] == [["a", "b"], ["-", "-"]]
    assert "row 2" in workbook.make("Item,Cost\nRent,1,234.50")[1]


def test_sheets_get_legal_names_of_their_own():
    names = ["05/2024", "may", "MAY", "'" + "long " * 9, "long " * 9, "History", "[a]?"]
    assert list(made("# All\n\n" + "".join(f"## {name}\na,b\n" for name in names))) == [
        *("05-2024", "may", "MAY (2)", "long " * 6 + "l", "long " * 5 + "lo (2)"),
        *("History (2)", "(a)-"),
    ]


async def test_a_workbook_by_month_is_one_call_and_reads_back_as_it_was_written(desktop):
    content = "## 2024-01\nDate,Shop,Total\n2024-01-05,A rather long shop name,12.50\n\n"
    content += "## 2024-02\n| Date | Shop | Total |\n|---|---|---|\n| 2024-02-01 | =A1 | 7.00 |"
    result = await desktop.call("write_file", path="out/costs.XLSX", content=content)
    assert result.text == "Wrote out/costs.XLSX: sheets 2024-01 (1 row), 2024-02 (1 row)."
    sheet = openpyxl.load_workbook(file := desktop.folder / "out/costs.XLSX")["2024-01"]
    assert (sheet["A1"].font.b, sheet.freeze_panes, sheet["C2"].number_format) == (
        True,
        "A2",
        "0.00",
    )
    assert sheet.column_dimensions["B"].width > 23
    (diff,) = await desktop.inspect("diff", result)
    read = "\n".join(line[1:] for line in diff.splitlines()[3:])
    assert made(read) == sheets(file)


@pytest.mark.parametrize(
    "name, content, cause",
    [
        ("a.xlsx", "a\n" + "x" * 40_000, "32,767"),
        ("a.xlsx", "a," * 20_000, "16,384"),
        ("a.xlsx", '{"a": 1}', "no table"),
        ("a.docx", "a\x07", "U+0007"),
        ("a.docx", "| a |\n|---|\n| b | c |", "more cells"),
        ("a.docx", "> " * 200 + "a", "too deep"),
    ],
    ids=range(6),
)
async def test_what_a_document_cannot_hold_is_refused(desktop, name, content, cause):
    assert cause in await desktop.failed("write_file", path=name, content=content)
    assert not desktop.files()


async def test_markdown_becomes_a_word_file(desktop):
    await desktop.done("write_file", path="a.docx", content=REPORT)
    document = docx.Document(desktop.folder / "a.docx")
    title, prose, *rest = (paragraph for paragraph in document.paragraphs if paragraph.text)
    assert (title.style.name, title.text) == ("Heading 1", "报告 Report")
    assert [run.text for run in prose.runs if run.bold] == ["bold ", "and", " italic", "注意："]
    assert [link.url for link in prose.hyperlinks] == ["https://example.com/a?b=1&c=2"]
    assert "<b>tags</b>" in prose.text
    assert [(each.style.name, each.text) for each in rest] == [
        ("List Number", "three"),
        ("List Number", "four"),
        ("List Bullet 2", "inner"),
        ("List Number 3", "deepest"),
        ("Quote", "A quote"),
        ("HTML Preformatted", "if a < b:\n\tpass"),
    ]
    assert [cell.text for cell in document.tables[0].rows[1].cells] == ["Rent | May", "740"]


async def test_no_sign_or_line_is_lost_to_markdown(desktop):
    lines = ["5*3*2 bags[^1]", "[^1]: Estimated", "[2]: https://example.com"]
    await desktop.done("write_file", path="a.docx", content="\n\n".join(lines))
    assert texts(desktop.folder / "a.docx") == lines


async def test_text_never_takes_a_documents_place(desktop):
    await desktop.done("write_file", path="lease.docx", content="Rent: 740")
    word = (desktop.folder / "lease.docx").read_bytes()
    desktop.put({"a.pdf": "%PDF-1.4\n740", "scan": "%PDF-1.4\n740", "b.txt": word, "c.xlsx": word})
    desktop.put({"d.db": b"SQLite format 3\0\x10\0\1\1\0@  740", "e.docx": word[:900]})
    desktop.link_to("soft.md", "a.pdf")
    before = desktop.files()
    new = ["n.PDF", "n.xls", "n.doc", "n.pptx", "n.odt", "n.Jpg", "n.tar.gz", "n.rtf", "n.pdf."]
    for path in [*new, *(name for name in before if name != "lease.docx")]:
        await desktop.failed("write_file", path=path, content="x")
        await desktop.failed("write_file", path=path, content="x", append=True)
        await desktop.failed("edit_file", path=path, old="740", new="x")
        await desktop.failed("save_list", to=path)
    await desktop.failed("save_list", to="lease.docx")
    assert "n.docx" in await desktop.failed("write_file", path="n.pdf", content="x")
    assert desktop.files() == before


@pytest.fixture
def lease(desktop):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Draft 1"
    document.add_heading("Lease", 1)
    rent = document.add_paragraph("The rent is ")
    rent.add_run("7").bold = rent.add_run("40").bold = True
    rent.add_run(" a\xa0month.").italic = True
    document.add_paragraph("No pets.")
    document.add_paragraph("No smoking.", "List Bullet")
    cells = document.add_table(1, 3).rows[0].cells
    cells[0].text, cells[1].text = "Deposit", "1480"
    document.save(file := desktop.folder / "lease.docx")
    return file


async def test_an_edit_of_a_word_file_changes_only_the_words(desktop, lease):
    before, data = parts(lease), lease.read_bytes()
    edit = await desktop.call(
        "edit_file", path=lease.name, old="is 740 a month", new="is 760 a week"
    )
    runs = [(r.text, r.bold, r.italic) for r in docx.Document(lease).paragraphs[1].runs if r.text]
    assert runs == [("The rent is ", None, None), ("760", True, None), (" a\xa0week.", None, True)]
    assert [name for name, part in parts(lease).items() if part != before[name]] == [
        "word/document.xml"
    ]
    assert "+ The rent is 760" in edit.text
    assert "\n+The rent is 760" in (await desktop.inspect("diff", edit))[0]
    await desktop.link.undo(edit.id)
    assert lease.read_bytes() == data


async def test_paragraphs_cells_and_headers_are_edited_as_they_were_read(desktop, lease):
    for old, new in [
        ("Draft 1", "Final"),
        ("# Lease", "# Our lease"),
        ("No pets.\n\n", ""),
        ("- No smoking.\n", "- No smoking.\n- No\tdrums.\n"),
        ("| Deposit | 1480 |  |", "| Deposit | 1520 | paid |"),
    ]:
        await desktop.done("edit_file", path=lease.name, old=old, new=new)
    document = docx.Document(lease)
    assert [(each.style.name, each.text) for each in document.paragraphs] == [
        ("Heading 1", "Our lease"),
        ("Normal", "The rent is 740 a\xa0month."),
        ("List Bullet", "No smoking."),
        ("List Bullet", "No\tdrums."),
    ]
    assert [cell.text for cell in document.tables[0].rows[0].cells] == ["Deposit", "1520", "paid"]
    assert document.sections[0].header.paragraphs[0].text == "Final"


async def test_paragraphs_are_joined_and_split_and_no_other_is_touched(desktop):
    await desktop.done(
        "write_file", path="a.docx", content="a b\n\nc\n\nd e\n\n| f | g |\n| h | i |"
    )
    await desktop.done("edit_file", path="a.docx", old="b\n\nc", new="b")
    await desktop.done("edit_file", path="a.docx", old="d e\n", new="d\n\ne\n\nnew\n")
    assert texts(file := desktop.folder / "a.docx") == ["a b", "d", "e", "new", ""]
    assert [cell.text for cell in docx.Document(file).tables[0].columns[0].cells] == ["f", "h"]


async def test_deleted_words_take_no_comment_tracked_change_or_equation_with_them(desktop):
    document, spaces = docx.Document(), nsdecls("w", "m")
    document.add_comment(document.add_paragraph("One.").runs, "Why?")
    for words, xml in [
        ("Two.", f"<w:del {spaces}><w:r><w:delText>struck</w:delText></w:r></w:del>"),
        ("Three.", f"<m:oMath {spaces}><m:r><m:t>E=mc2</m:t></m:r></m:oMath>"),
    ]:
        document.add_paragraph(words)._p.append(parse_xml(xml))
    document.add_paragraph("End.")
    document.save(file := desktop.folder / "a.docx")
    await desktop.done("edit_file", path="a.docx", old="One.\n\nTwo.\n\nThree.\n\n", new="")
    body = parts(file)["word/document.xml"]
    assert all(kept in body for kept in (b"commentReference", b"struck", b"E=mc2"))
    assert "".join(texts(file)) == "End."
    said = await desktop.done("edit_file", path="a.docx", old="End.", new="End.\n\n## More")
    assert "marks were left out" in said


async def test_what_cannot_be_done_to_a_word_file_leaves_it_alone(desktop, lease):
    data = lease.read_bytes()
    for old, new, cause in [
        ("No ", "Few ", '2 times: "No pets."; "No smoking."'),
        ("pets", "**pets**", "formatting"),
        ("| Deposit | 1480 |", "| Deposit | 1480 |\n| Keys | 2 |", "rows or cells"),
        ("cats", "dogs", "does not hold"),
    ]:
        assert cause in await desktop.failed("edit_file", path=lease.name, old=old, new=new)
    assert "headers or footers" in await desktop.failed("write_file", path=lease.name, content="x")
    assert lease.read_bytes() == data


async def test_a_word_file_is_appended_to_and_replaced_even_without_styles(desktop, lease):
    bare = {name: part for name, part in parts(lease).items() if not name.startswith("word/")}
    bare["word/document.xml"] = (
        '<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">'
        "<w:body><w:p><w:r><w:t>First</w:t></w:r></w:p></w:body></w:document>"
    )
    with zipfile.ZipFile(lease, "w") as archive:
        for name, part in bare.items():
            archive.writestr(name, part)
    await desktop.done("write_file", path=lease.name, content=REPORT, append=True)
    assert texts(lease)[:2] == ["First", "报告 Report"]
    assert docx.Document(lease).paragraphs[1].style.name == "Heading 1"
    assert "replaces all" in await desktop.done("write_file", path=lease.name, content="New")
    assert texts(lease) == ["New"]


@pytest.fixture
def costs(desktop):
    with xlsxwriter.Workbook(file := desktop.folder / "costs.xlsx") as book:
        sheet, money = book.add_worksheet("Costs"), book.add_format({"num_format": "0.00"})
        rows = [["Rent", 740], ["Car rental", 1740], ["Tax", 740]]
        columns = [{"header": "Item"}, {"header": "Cost", "format": money}]
        sheet.add_table("B2:C5", {"data": rows, "columns": columns})
        book.add_worksheet("Sum").write_formula("A1", "=SUM(Costs!C:C)", None, 3220)
        chart = book.add_chart({"type": "pie"})
        chart.add_series({"values": "=Costs!$C$3:$C$5"})
        sheet.insert_chart("F2", chart)
    return file


async def test_an_edit_of_a_workbook_changes_only_the_cells(desktop, costs):
    before = parts(costs)
    for old, new, cause in [
        ("740", "760", "2 times, at Costs!C3, Costs!C5"),
        ("3220", "1", "No cell"),
        ("Item", "Thing", "table's column"),
        ("Rent | 740", "Rent", "same rows and cells"),
    ]:
        assert cause in await desktop.failed("edit_file", path=costs.name, old=old, new=new)
    assert "charts, formulas" in await desktop.failed("write_file", path=costs.name, content="a")
    said = await desktop.done(
        "edit_file", path=costs.name, old="| Rent | 740.00 |", new="| Rent | 760 |"
    )
    await desktop.done("edit_file", path=costs.name, old="Car", new="=Van")
    assert said.endswith("Costs!C3: 740.00 → 760")
    sheet = openpyxl.load_workbook(costs)["Costs"]
    assert (sheet["C3"].value, sheet["C3"].number_format) == (760, "0.00")
    assert (sheet["B4"].value, sheet["B4"].data_type) == ("=Van rental", "s")
    assert sheets(costs)["Sum"] == [["=SUM(Costs!C:C)"]]
    assert openpyxl.load_workbook(costs, data_only=True)["Sum"]["A1"].value is None
    assert parts(costs)["xl/charts/chart1.xml"] == before["xl/charts/chart1.xml"]


async def test_an_edit_of_a_workbook_passes_over_secrets(desktop):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    await desktop.done("write_file", path="a.xlsx", content=f"Key,Room\n{token},B2")
    await desktop.done("edit_file", path="a.xlsx", old="B2", new="C3", all=True)
    assert sheets(desktop.folder / "a.xlsx")["Sheet1"][1] == [token, "C3"]


async def test_rows_and_sheets_are_appended_to_a_workbook(desktop, costs):
    async def append(content):
        return await desktop.call("write_file", path=costs.name, content=content, append=True)

    assert "Costs, Sum" in (await append("Tea,3")).text
    assert "Item, Cost" in (await append("## Costs\nItem,Price\nTea,3")).text
    await append("## costs\nCost,Item\n3,Tea\n\n## Dates\nDay,Code\n2024-05-01,007")
    assert (await append("## Costs\nGas,9")).text.startswith(
        "Appended to costs.xlsx: sheet Costs (1"
    )
    book = openpyxl.load_workbook(costs)
    assert [row[1:] for row in sheets(costs)["Costs"][-3:]] == [
        ["Tax", 740],
        ["Tea", 3],
        ["Gas", 9],
    ]
    assert (book["Costs"]["C7"].number_format, book["Costs"].tables["Table1"].ref) == (
        "0.00",
        "B2:C7",
    )
    assert sheets(costs)["Dates"] == [["Day", "Code"], [datetime(2024, 5, 1), "007"]]
    assert book["Dates"]["A1"].font.b and "xl/charts/chart1.xml" in parts(costs)
    assert CalamineWorkbook.from_path(costs).sheet_names == [
        "Costs",
        "Sum",
        "Dates",
    ]


def saved(desktop, rows, formats=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell, number_format in zip(book.active[len(rows)], formats, strict=False):
        cell.number_format = number_format
    book.save(file := desktop.folder / "a.xlsx")
    return file


@pytest.mark.parametrize(
    "rows, content, last",
    [
        ([[None, "Jan", "Feb"], ["Rent", 740]], "Gas,1,2", ["Gas", 1, 2]),
        ([["Item", "Cost"], ["Rent", 740, "late"]], "Cost,Item\n3,Tea", ["Tea", 3, None]),
        ([["Item", None, "Cost"], ["Rent", None, 740]], "| Tea | 3 |", ["Tea", None, 3]),
        ([["Costs"], [None, "Item", "Cost"], [None, "a", 1]], "|  | b | 2 |", [None, "b", 2]),
        ([["Tea", 3]], "Tea,3", ["Tea", 3]),
    ],
)
async def test_an_appended_row_lands_in_the_columns_as_they_were_read(desktop, rows, content, last):
    file = saved(desktop, rows)
    await desktop.done("write_file", path=file.name, content=content, append=True)
    assert sheets(file)["Sheet"][len(rows) :] == [last]


async def test_an_append_says_when_it_goes_under_a_total(desktop):
    file = saved(desktop, [["Item", "Cost"], ["Rent", 740], ["Total", "=SUM(B2:B2)"]])
    said = await desktop.done("write_file", path=file.name, content="Tea,3", append=True)
    assert "under row 3 of Sheet, whose formulas" in said


async def test_cells_are_changed_as_they_were_read_and_keep_their_kind(desktop):
    row = [0.07, 12.5, 123, date(2026, 1, 5), time(8, 30), timedelta(hours=30), True, 1e21, "a\nb"]
    file = saved(desktop, [list("ABCDEFGHI"), row], ["0%", '0.00 "CHF"', "00000"])
    read = (await desktop.done("read_files", paths=file.name)).splitlines()[-1]
    for old, new, cause in [
        ("7%", "8", "with a %"),
        ("12.5", "1,300", "two ways"),
        ("2026-01-05", "06/01/2026", "two ways"),
    ]:
        assert cause in await desktop.failed("edit_file", path=file.name, old=old, new=new)
    new = "| 8% | 13.00 CHF | 00124 | 2026-01-06 | 09:00 | 31:00:00 | FALSE | 5 | c |"
    await desktop.done("edit_file", path=file.name, old=read, new=new)
    await desktop.done("write_file", path=file.name, content=new, append=True)
    wanted = [0.08, 13, 124, datetime(2026, 1, 6), time(9), timedelta(hours=31), False, 5, "c"]
    assert sheets(file)["Sheet"][1:] == [wanted, wanted]


async def test_nothing_is_written_where_a_merged_cell_hides_it(desktop):
    with xlsxwriter.Workbook(desktop.folder / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["a", "b"])
        sheet.merge_range("A2:B2", "wide")
    assert "merged" in await desktop.failed(
        "edit_file", path="a.xlsx", old="| wide |  |", new="| wide | x |"
    )


async def test_writing_one_sheet_anew_does_not_drop_the_others(desktop):
    await desktop.done("write_file", path="a.xlsx", content="## May\na,b\n\n## June\nc,d")
    said = await desktop.failed("write_file", path="a.xlsx", content="## June\ne,f")
    assert "other sheets (May)" in said
    await desktop.done("write_file", path="a.xlsx", content="## May\na,b\n\n## June\ne,f")


async def test_an_array_formula_keeps_its_cells_and_no_old_result(desktop):
    with xlsxwriter.Workbook(file := desktop.folder / "a.xlsx") as book:
        book.add_worksheet("In").write_column("A1", [1, 2])
        (sheet := book.add_worksheet("Out")).write_array_formula("A1:A2", "=In!A1:A2*7", None, 7)
        sheet.write("A2", 14)
    assert "is a formula" in await desktop.failed("edit_file", path=file.name, old="14", new="1")
    await desktop.done("edit_file", path=file.name, old="2", new="3")
    await desktop.done("write_file", path=file.name, content="## Out\nEnd", append=True)
    assert sheets(file)["Out"][1:] == [[None], ["End"]]


async def test_a_word_cell_of_two_lines_is_edited_as_it_was_read(desktop):
    await desktop.done("write_file", path="a.docx", content="| a | b |\n| c<br>d | e |")
    await desktop.done("edit_file", path="a.docx", old="| c<br>d | e |", new="| c<br>d | f |")
    assert (await desktop.done("read_files", paths="a.docx")).endswith("| c<br>d | f |")
