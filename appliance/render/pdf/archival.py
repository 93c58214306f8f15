"""PDF/A-2b: what a copied page may hold, and how a file declares that it conforms."""

import re
from collections.abc import Iterator
from typing import Any
from xml.sax.saxutils import escape

import pymupdf
from PIL import ImageCms
from pymupdf import mupdf

from appliance.render.pdf.archival_fonts import make_font_archivable, name_at
from appliance.render.pdf.streams import add_stream

# Hints for printers and editors, which change nothing on a screen.
_DROPPED = {
    "Alternates", "OPI", "Interpolate", "Metadata", "PieceInfo", "CIDSet", "CharSet", "Intent",
    "TR", "TR2", "HT", "HTP", "HTO", "RI", "OPM", "OC", "Ref", "Subtype2", "PS",
}  # fmt: skip
_NAMED = ("Font", "XObject", "ExtGState", "ColorSpace", "Pattern", "Shading", "CharProcs")
SIDES = 3, 14_400  # points; the least and the most that a page may have
# Old compression, PostScript, smoothing of an inline image, and integers beyond 32 bits.
_FORBIDDEN = re.compile(
    rb"/LZW|/PS\b|/I(nterpolate)? true\s(?s:.{0,200})\bID\b|[\s\[]-?\d{10,}[\s\]]"
)
_CMYK = re.compile(rb"/DeviceCMYK|/CMYK|\d [kK]\s")
_JP2 = b"\0\0\0\x0cjP  "
_XMP = """<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/"
xmlns:pdf="http://ns.adobe.com/pdf/1.3/" xmlns:pdfaid="http://www.aiim.org/pdfa/ns/id/">
<pdfaid:part>2</pdfaid:part><pdfaid:conformance>B</pdfaid:conformance>
<pdf:Producer>{producer}</pdf:Producer>
<dc:title><rdf:Alt><rdf:li xml:lang="x-default">{title}</rdf:li></rdf:Alt></dc:title>{creator}
</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>"""
_CREATOR = "<dc:creator><rdf:Seq><rdf:li>{author}</rdf:li></rdf:Seq></dc:creator>"


def declare_pdfa(pdf: pymupdf.Document) -> None:
    """Repeat the title and author in XMP, and say that the colours are sRGB."""
    said = {key: escape(pdf.metadata[key]) for key in ("title", "author", "producer")}
    creator = _CREATOR.format(**said) if said["author"] else ""
    pdf.set_xml_metadata(_XMP.format(creator=creator, **said))
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
    profile = add_stream(pdf, srgb.tobytes(), "/N 3")
    intent = f"/S/GTS_PDFA1/OutputConditionIdentifier(sRGB)/DestOutputProfile {profile} 0 R"
    pdf.xref_set_key(pdf.pdf_catalog(), "OutputIntents", f"[<</Type/OutputIntent{intent}>>]")


def make_archivable(sheet: pymupdf.Page) -> bool:
    """Mend what the page draws with, and say whether that was enough."""
    pdf = mupdf.pdf_specifics(sheet.parent.this)
    resources = mupdf.pdf_page_resources(mupdf.pdf_page_from_fz_page(sheet.this))
    glyphs = {(span["font"], char[1]) for span in sheet.get_texttrace() for char in span["chars"]}
    lacks_glyph = any(number == 0 for _, number in glyphs)
    if lacks_glyph or not SIDES[0] <= min(sheet.rect[2:]) <= max(sheet.mediabox_size) <= SIDES[1]:
        return False
    holders, reached = [resources], set[int]()
    for entry in _walk_dictionaries(resources, reached):
        for key in _DROPPED:
            mupdf.pdf_dict_dels(entry, key)
        if name_at(entry, "Type") == "Font" and not make_font_archivable(pdf, entry, glyphs):
            return False
        if mupdf.pdf_is_dict(own := mupdf.pdf_dict_gets(entry, "Resources")):
            holders.append(own)
        if name_at(entry, "Filter") == "JPXDecode" and not _is_jp2(entry):
            return False
    source = [_source_of(sheet.parent, xref) for xref in reached | {sheet.xref}]
    source.append(sheet.read_contents())
    if any(map(_FORBIDDEN.search, source)):
        return False
    if any(map(_CMYK.search, source)):
        profile = mupdf.pdf_add_colorspace(pdf, pymupdf.csCMYK.this)
        for holder in holders:
            mupdf.pdf_dict_putp(holder, "ColorSpace/DefaultCMYK", profile)
    return True


def _is_jp2(image: Any) -> bool:
    """A bare JPEG 2000 stream does not say what its colours are."""
    return bool(mupdf.fz_buffer_extract(mupdf.pdf_load_raw_stream(image)).startswith(_JP2))


def _source_of(pdf: pymupdf.Document, xref: int) -> bytes:
    """An object as it is written, with its stream if that draws. LZW is changed for Deflate."""
    if pdf.xref_get_key(xref, "Filter")[1] in ("/LZWDecode", "[/LZWDecode]"):
        pdf.update_stream(xref, pdf.xref_stream(xref))
    draws = pdf.xref_is_stream(xref) and pdf.xref_get_key(xref, "BBox")[0] != "null"
    written = pdf.xref_object(xref).encode(errors="replace")
    return bytes(written + (pdf.xref_stream(xref) if draws else b""))


def _walk_dictionaries(entry: Any, seen: set[int], named: bool = False) -> Iterator[Any]:
    """Every dictionary that can be reached, but those whose keys are the names of resources."""
    if mupdf.pdf_is_indirect(entry):
        if mupdf.pdf_to_num(entry) in seen:
            return
        seen.add(mupdf.pdf_to_num(entry))
    if mupdf.pdf_is_dict(entry):
        if not named:
            yield entry
        for at in range(mupdf.pdf_dict_len(entry)):
            key = mupdf.pdf_to_name(mupdf.pdf_dict_get_key(entry, at))
            if named or key not in ("Widths", "W", "Differences", "Parent", "P"):
                lists = not named and key in _NAMED
                yield from _walk_dictionaries(mupdf.pdf_dict_get_val(entry, at), seen, lists)
    elif mupdf.pdf_is_array(entry):
        for at in range(mupdf.pdf_array_len(entry)):
            yield from _walk_dictionaries(mupdf.pdf_array_get(entry, at), seen)
