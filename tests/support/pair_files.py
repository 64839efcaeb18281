"""Pair files for tests."""

import io

import openpyxl


def triples(table):
    return list(zip(*(table[name].to_pylist() for name in ("x", "y", "label")), strict=True))


def workbook(merge=(), formats=(), **sheets):
    """The bytes of an .xlsx file. `merge` and `formats` apply to each sheet."""
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cells in merge:
            sheet.merge_cells(cells)
        for cell, number_format in formats:
            sheet[cell].number_format = number_format
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()
