"""Workbooks, made without a spreadsheet library."""

import io
import zipfile


def workbook(**sheets):
    """A minimal xlsx file from rows of text and numbers."""
    main = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

    def relations(*targets):
        links = (
            f'<Relationship Id="{i}" Type="{office}/{k}" Target="{t}"/>' for i, k, t in targets
        )
        return f"<Relationships>{''.join(links)}</Relationships>"

    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return f"<c><v>{value}</v></c>" if value == value else "<c></c>"

    def row_of(row):  # text stands for one cell of that address
        return f'<c r="{row}"><v>1</v></c>' if isinstance(row, str) else "".join(map(cell, row))

    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as book:
        tabs = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
        book.writestr("_rels/.rels", relations(("book", "officeDocument", "xl/workbook.xml")))
        book.writestr(
            "xl/workbook.xml",
            f'<workbook {main} xmlns:r="{office}"><sheets>{tabs}</sheets></workbook>',
        )
        targets = [(name, "worksheet", f"worksheets/{name}.xml") for name in sheets]
        book.writestr("xl/_rels/workbook.xml.rels", relations(*targets))
        for name, rows in sheets.items():
            body = "".join(f"<row>{row_of(row)}</row>" for row in rows)
            sheet = f"<worksheet {main}><sheetData>{body}</sheetData></worksheet>"
            book.writestr(f"xl/worksheets/{name}.xml", sheet)
    return data.getvalue()
