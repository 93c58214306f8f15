"""What PDF/A asks of a font: that it is in the file, and agrees with what the file says of it."""

from typing import Any

from pymupdf import mupdf

_FONT_FILES = ("FontFile", "FontFile2", "FontFile3")
_ENCODINGS = ("WinAnsiEncoding", "MacRomanEncoding")
_SYMBOLIC = 4  # a bit of the descriptor's flags
_NAME_LENGTH = 31  # to which MuPDF cuts a font's name


def name_at(entry: Any, path: str) -> str:
    return str(mupdf.pdf_to_name(mupdf.pdf_dict_getp(entry, path)))


def make_font_archivable(pdf: Any, font: Any, used: set[tuple[str, int]]) -> bool:
    """Mend a font, and say whether it then conforms.

    `used` has the font's name and the number of each glyph on the page.
    """
    kind = name_at(font, "Subtype")
    if kind == "Type3":
        return True
    if kind == "Type0":
        named = name_at(font, "Encoding").startswith("Identity")
        return named and _widths_agree(pdf, font, used)
    descriptor = mupdf.pdf_dict_gets(font, "FontDescriptor")
    if not any(mupdf.pdf_is_stream(mupdf.pdf_dict_gets(descriptor, key)) for key in _FONT_FILES):
        return False
    if kind == "CIDFontType2" and not mupdf.pdf_dict_gets(font, "CIDToGIDMap").m_internal:
        mupdf.pdf_dict_puts(font, "CIDToGIDMap", mupdf.pdf_new_name("Identity"))
    if kind == "TrueType":
        if mupdf.pdf_to_int(mupdf.pdf_dict_gets(descriptor, "Flags")) & _SYMBOLIC:
            if mupdf.pdf_dict_gets(font, "Encoding").m_internal:
                return False
        elif name_at(font, "Encoding") not in _ENCODINGS:
            return False
    return kind.startswith("CID") or _widths_agree(pdf, font, used)


def _widths_agree(pdf: Any, font: Any, used: set[tuple[str, int]]) -> bool:
    loaded = mupdf.ll_pdf_load_font(pdf.m_internal, None, font.m_internal)
    try:
        name = mupdf.ll_fz_font_name(loaded.font).split("+", 1)[-1]
        numbers = {
            n for own, n in used if n > 0 and own[:_NAME_LENGTH] in (name, name[:_NAME_LENGTH])
        }
        codes = range(loaded.cid_to_gid_len) or numbers
        for code in codes:
            if (number := mupdf.ll_pdf_font_cid_to_gid(loaded, code)) in numbers:
                stated = mupdf.ll_pdf_lookup_hmtx(loaded, code).w
                drawn = 1000 * mupdf.ll_fz_advance_glyph(loaded.font, number, 0)
                if stated and abs(stated - drawn) > 1:
                    return False
        return True
    finally:
        mupdf.ll_pdf_drop_font(loaded)
