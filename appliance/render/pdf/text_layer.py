"""Invisible text that lies over a page's picture, so that it can be searched and selected."""

import re
import struct

import numpy as np
import pymupdf
from numpy.typing import NDArray

from appliance.document import Line, Page
from appliance.render.pdf.streams import add_stream
from appliance.text.spacing import spaced_words

_FONT_NAME = "PageboxText"
_EM = 1000
_ADVANCE = 0.5  # of every character, in ems; each word is stretched to fit its box
_DESCENT = 0.2
_MAP_CHUNK = 100  # the most entries that a section of a CMap may have
# Near 45 degrees, a box that encloses a word no longer tells its length from its height.
_LEAST_DETERMINANT = 0.2

Floats = NDArray[np.float64]


class TextLayer:
    """One font without shapes serves every script. Call `finish` before saving."""

    def __init__(self, pdf: pymupdf.Document) -> None:
        self._pdf = pdf
        self._codes: dict[str, int] = {}
        self._font = pdf.get_new_xref()

    def add(self, sheet: pymupdf.Page, page: Page, lines: list[Line]) -> None:
        if not lines:
            return
        rect = sheet.rect
        to_viewer = pymupdf.Matrix(rect.width / page.width, rect.height / page.height)
        to_pdf = to_viewer * sheet.derotation_matrix * _from_unrotated(sheet)
        axes = _find_text_axes(page)
        own = {
            line.bbox: turned
            for view in page.view_pieces()
            for turned in [_find_text_axes(view)]
            for block in view.blocks
            for line in block.lines
        }
        start = f"q {_format_numbers(*to_pdf)} cm BT 3 Tr /{_FONT_NAME} 1 Tf".encode()
        shown = (self._write_line(line, own.get(line.bbox, axes)) for line in lines)
        stream = b"\n".join([start, *shown, b"ET Q"])
        sheet.wrap_contents()
        contents = [*sheet.get_contents(), add_stream(self._pdf, stream)]
        self._pdf.xref_set_key(sheet.xref, "Contents", f"[{' '.join(map(_ref, contents))}]")
        self._offer_font(sheet.xref)

    def finish(self) -> None:
        program = _build_blank_font()
        glyph_of_code = add_stream(self._pdf, bytes(2 * len(self._codes) + 2))
        self._pdf.update_object(
            self._font,
            f"""<</Type/Font/Subtype/Type0/BaseFont/{_FONT_NAME}/Encoding/Identity-H
            /ToUnicode {_ref(add_stream(self._pdf, self._build_unicode_map()))}
            /DescendantFonts[<</Type/Font/Subtype/CIDFontType2/BaseFont/{_FONT_NAME}
            /CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>
            /DW {_ADVANCE * _EM:.0f}/CIDToGIDMap {_ref(glyph_of_code)}
            /FontDescriptor<</Type/FontDescriptor/FontName/{_FONT_NAME}/Flags 5/ItalicAngle 0
            /FontBBox[0 -200 500 800]/Ascent 800/Descent -200/CapHeight 800/StemV 80
            /FontFile2 {_ref(add_stream(self._pdf, program, f"/Length1 {len(program)}"))}>>>>]>>""",
        )

    def _write_line(self, line: Line, axes: Floats) -> bytes:
        along, down = axes
        words = list(spaced_words(line))
        boxes = np.array([line.bbox, *(word.bbox for word, _ in words)], float)
        middles, sizes = (boxes[:, :2] + boxes[:, 2:]) / 2, _measure_slanted(boxes, axes)
        middle, (length, height) = middles[0], sizes[0]
        centres, widths, heights = middles[1:], sizes[1:, :1], sizes[1:, 1:]
        if len(words) == 1 or height <= length:  # one baseline, or viewers break the line up
            centres = middle + along * ((centres - middle) @ along)[:, None]
            heights = np.full_like(heights, height)
        origins = centres - along * widths / 2 + down * heights * (0.5 - _DESCENT)
        stretches = 100 * widths[:, 0] / [_ADVANCE * max(1, len(word.text)) for word, _ in words]
        shown = [b"(%b)Tj" % self._spell(word.text + space) for word, space in words]
        if len(words) > 1 and height > length:
            places = np.hstack([along * stretches[:, None] / 100, -down * heights, origins])
            moves = [f"100 Tz {_format_numbers(*place, digits=2)} Tm" for place in places.tolist()]
        else:  # whole numbers along one baseline take half the room
            steps = np.diff(((origins - origins[0]) @ along).round())
            start = (
                _format_numbers(*along, digits=4),
                _format_numbers(*-down * height, *origins[0], digits=1),
            )
            moves = [f"{' '.join(start)} Tm", *(f"{step:.0f} 0 Td" for step in steps)]
            moves = [f"{move} {x:.0f} Tz" for move, x in zip(moves, stretches, strict=True)]
        return b"".join(
            move.encode() + text + b" " for move, text in zip(moves, shown, strict=True)
        )

    def _spell(self, text: str) -> bytes:
        """Two bytes for each character, as they stand in a PDF's string."""
        spaced = (" " if char.isspace() else char for char in text)
        codes = [self._codes.setdefault(char, len(self._codes) + 1) for char in spaced]
        data = struct.pack(f">{len(codes)}H", *codes)
        return re.sub(rb"[()\\]", rb"\\\g<0>", data).replace(b"\r", b"\\r")

    def _build_unicode_map(self) -> bytes:
        pairs = [f"<{n:04x}> <{char.encode('utf-16-be').hex()}>" for char, n in self._codes.items()]
        chunks = [pairs[at : at + _MAP_CHUNK] for at in range(0, len(pairs), _MAP_CHUNK)]
        return "\n".join(
            [
                "/CIDInit /ProcSet findresource begin 12 dict begin begincmap",
                "/CIDSystemInfo <</Registry (Adobe) /Ordering (UCS) /Supplement 0>> def",
                "/CMapName /Adobe-Identity-UCS def /CMapType 2 def",
                "1 begincodespacerange <0000> <ffff> endcodespacerange",
                *(f"{len(chunk)} beginbfchar {' '.join(chunk)} endbfchar" for chunk in chunks),
                "endcmap CMapName currentdict /CMap defineresource pop end end",
            ]
        ).encode()

    def _offer_font(self, xref: int) -> None:
        """PyMuPDF sets a key by its path only as far as the objects on it are direct."""
        path = ""
        for key in "Resources", "Font":
            kind, value = self._pdf.xref_get_key(xref, path + key)
            xref, path = (int(value.split()[0]), "") if kind == "xref" else (xref, f"{path}{key}/")
        self._pdf.xref_set_key(xref, path + _FONT_NAME, _ref(self._font))


def _from_unrotated(sheet: pymupdf.Page) -> pymupdf.Matrix:
    """PyMuPDF's own matrix forgets the crop box while the page is rotated."""
    rotation = sheet.rotation
    sheet.set_rotation(0)
    matrix = ~sheet.transformation_matrix
    sheet.set_rotation(rotation)
    return matrix


def _find_text_axes(page: Page) -> Floats:
    """Unit vectors in the client's frame: along the lines, and down the upright page."""
    if page.transform is None:
        return np.eye(2)
    x, y = np.divide(page.upright_size or (0, 0), 2)
    points = np.array([[x, y, 1], [x + 1, y, 1], [x, y + 1, 1]]) @ np.array(page.transform).T
    points = points[:, :2] / points[:, 2:]
    axes = points[1:] - points[0]
    return np.asarray(axes / np.linalg.norm(axes, axis=1, keepdims=True))


def _measure_slanted(boxes: Floats, axes: Floats) -> Floats:
    """The length and height of the slanted rectangle that each box encloses."""
    sides = boxes[:, 2:] - boxes[:, :2]
    (a, b), (c, d) = np.abs(axes).tolist()
    determinant = a * d - b * c
    if abs(determinant) < _LEAST_DETERMINANT:
        return np.column_stack([sides.max(axis=1), sides.min(axis=1) / 3]).clip(min=1)
    return np.asarray(sides @ [[d, -b], [-c, a]] / determinant).clip(min=1)


def _format_numbers(*values: float, digits: int = 5) -> str:
    return " ".join(f"{value:.{digits}f}".rstrip("0").rstrip(".") for value in values)


def _ref(xref: int) -> str:
    return f"{xref} 0 R"


def _build_blank_font() -> bytes:
    """The least TrueType font that PDF allows: one glyph, which draws nothing."""
    version, magic, advance = 0x10000, 0x5F0F3CF5, round(_ADVANCE * _EM)
    tables = {
        b"glyf": bytes(12),
        b"head": struct.pack(">4I2H16x4h10x", version, 0, 0, magic, 0, _EM, 0, -200, advance, 800),
        b"hhea": struct.pack(">I3hH22xH", version, 800, -200, 0, advance, 1),
        b"hmtx": struct.pack(">Hh", advance, 0),
        b"loca": bytes(4),
        b"maxp": struct.pack(">IH8xH16x", version, 1, 1),
    }
    directory, body = struct.pack(">I4H", version, len(tables), 64, 2, 32), b""
    for tag, table in tables.items():
        padded = table + bytes(-len(table) % 4)
        checksum = sum(struct.unpack(f">{len(padded) // 4}I", padded)) % 2**32
        offset = 12 + 16 * len(tables) + len(body)
        directory += struct.pack(">4s3I", tag, checksum, offset, len(table))
        body += padded
    return directory + body
