"""Writes .xlsx workbooks in the several ways that ECMA-376 allows."""

import io
import re
import zipfile
from datetime import datetime
from xml.sax.saxutils import escape

TYPES = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
STYLES = (
    '<styleSheet><numFmts><numFmt numFmtId="164" formatCode="dd\\.mm\\.yy\\ hh:mm"/>'
    '<numFmt numFmtId="165" formatCode="[Red]0.0 &quot;days&quot;"/></numFmts><cellXfs>'
    '<xf numFmtId="0"/><xf numFmtId="164"/><xf numFmtId="22"/><xf numFmtId="165"/></cellXfs>'
    "</styleSheet>"
)


def links(*targets):
    items = (
        f'<Relationship Id="r{i}" Type="{TYPES}/{kind}" Target="{it}"/>'
        for i, (kind, it) in enumerate(targets)
    )
    return f"<Relationships>{''.join(items)}</Relationships>"


def workbook_bytes(sheets, draw, packed=True):
    """`sheets` has rows by name; None is an empty cell. `draw` picks how they are spelled."""
    inline, counts_on, prefixed, from_1904 = (draw.random() < 0.5 for _ in range(4))
    texts = []

    def cell(value, place):
        start = "<c" if counts_on else f'<c r="{place}"'
        if value is None:
            return start + ' s="1"/>'
        if isinstance(value, datetime):
            days = (
                value - datetime(*((1904, 1, 1) if from_1904 else (1899, 12, 30)))
            ).total_seconds()
            return f'{start} s="{draw.choice([1, 2])}"><v>{days / 86400:.15g}</v></c>'
        if not isinstance(value, str):
            formula = draw.choice(["", "<f>1+1</f>"])
            return f'{start} s="{draw.choice([0, 3])}">{formula}<v>{value:.17G}</v></c>'
        runs = f"<r><t>{escape(value[:1])}</t></r><r><t>{escape(value[1:])}</t></r>"
        text = draw.choice([runs, f"<t>{escape(value)}</t><rPh><t>sound</t></rPh>"])
        texts.append(f"<si>{text}</si>")
        return (
            f'{start} t="inlineStr"><is>{text}</is></c>'
            if inline
            else f'{start} t="s"><v>{len(texts) - 1}</v></c>'
        )

    parts, listed = {"[Content_Types].xml": "<Types/>"}, ""
    for index, (name, rows) in enumerate(sheets.items()):
        xml = "".join(
            ("<row>" if counts_on else f'<row r="{number}">')
            + "".join(cell(it, f"{chr(65 + i)}{number}") for i, it in enumerate(row))
            + "</row>"
            for number, row in enumerate(rows, 1)
        )
        parts[f"xl/sheets/{index}.xml"] = f"<worksheet><sheetData>{xml}</sheetData></worksheet>"
        listed += f'<sheet name="{name}" r:id="r{index}"/>'
    parts["xl/book.xml"] = (
        f'<workbook><workbookPr date1904="{from_1904:d}"/><sheets>{listed}</sheets></workbook>'
    )
    parts["xl/styles.xml"], parts["xl/texts.xml"] = STYLES, f"<sst>{''.join(texts)}</sst>"
    parts["_rels/.rels"] = links(("officeDocument", "xl/book.xml"))
    targets = [
        ("worksheet", draw.choice(["", "/xl/"]) + f"sheets/{i}.xml") for i in range(len(sheets))
    ]
    parts["xl/_rels/book.xml.rels"] = links(
        *targets, ("styles", "styles.xml"), ("sharedStrings", "texts.xml")
    )
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED * packed) as archive:
        for name, xml in parts.items():
            archive.writestr(name, re.sub("(</?)", r"\1x:", xml) if prefixed else xml)
    return saved.getvalue()
