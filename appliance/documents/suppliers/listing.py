"""A site's list of suppliers, read from a CSV file as any spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from pathlib import Path

from charset_normalizer import from_bytes

from appliance.errors import BadOptionsError
from appliance.fields.matching.labels import key_of
from appliance.fields.values.identifiers import compact

MOST_BYTES = 32 << 20  # some 200,000 suppliers
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252", "gb18030"]  # what spreadsheets write
_DELIMITERS = ",;\t|"
_IBAN = re.compile(r"\b[A-Z]{2} ?\d\d(?:[ -]?[A-Z\d]){11,30}", re.IGNORECASE)
_TITLE_ROWS = 20  # may stand above the headings
# Of two columns that might be the same, the heading that is listed first wins.
_HEADINGS = {
    "name": """supplier name, vendor name, company name, legal name, merchant name, name, name 1,
        supplier, vendor, merchant, company, seller, shop, store, payee, creditor, Lieferantenname,
        Firmenname, Lieferant, Firma, Kreditor, raison sociale, nom, fournisseur, naam, leverancier,
        razón social, nombre, proveedor, ragione sociale, nome, fornitore, fornecedor, 供应商名称,
        公司名称, 单位名称, 名称, 供应商, display name, account name, contact name""",
    "id": """supplier id, vendor id, supplier no, vendor no, supplier number, vendor number,
        supplier code, vendor code, id, code, number, no, nr,
        Lieferantennummer, Kreditorennummer,
        code fournisseur, crediteurnummer, código, codice, 供应商编号, 供应商编码, 编号""",
    "aliases": "aliases, alias, other names, trading name, trading as, brand, dba, 简称, 别名",
    "tax_ids": """tax id, tax ids, tax number, tax no, vat id, vat number, vat no, vat, gst no,
        gst id, gstin, abn, USt-IdNr, USt-ID, UID, Steuernummer, TVA, n° TVA, numéro de TVA, btw,
        btw-nummer, NIF, CIF, partita IVA, P.IVA, CNPJ, 纳税人识别号, 统一社会信用代码, 税号""",
}
_ACCOUNTS = re.compile(r"(?i)iban|bank ?account|Bankverbindung")  # "IBAN 2" and the like count too
_COLUMNS = {
    key_of(heading): (rank, column)
    for column, headings in _HEADINGS.items()
    for rank, heading in enumerate(headings.split(","))
}


@dataclass(eq=False)
class Supplier:
    name: str
    id: str = ""
    aliases: set[str] = field(default_factory=set)
    tax_ids: set[str] = field(default_factory=set)
    ibans: set[str] = field(default_factory=set)


def read_suppliers(path: Path) -> tuple[Supplier, ...]:
    """Parse the list. Gives the same object as before, until the file changes."""
    try:
        facts = path.stat()
        if facts.st_size > MOST_BYTES:
            raise BadOptionsError(f"{path} is over {MOST_BYTES >> 20} MB, too long for suppliers")
        return _read_once(path, facts.st_mtime_ns, facts.st_size)
    except OSError as error:
        raise BadOptionsError(f"cannot read the suppliers in {path}: {error.strerror}") from error


@lru_cache(maxsize=1)
def _read_once(path: Path, changed: int, size: int) -> tuple[Supplier, ...]:
    readings = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=1.0)
    # Valid UTF-8 is never an accident, however odd a short list of names may look.
    decoded = next((r for r in readings if "utf_8" in r.could_be_from_charset), readings.best())
    if decoded is None or "\0" in str(decoded):
        raise BadOptionsError(f"{path} is not text: in your spreadsheet, save it as CSV UTF-8")
    suppliers: dict[tuple[str, str], Supplier] = {}
    try:
        for cells in _read_rows(str(decoded), path):
            if re.search(r"[^\W\d_]", name := cells.get("name", "").replace("\n", " ")):
                key = name, cells.get("id", "")
                supplier = suppliers.setdefault(key, Supplier(*key))
                supplier.aliases.update(_split(cells.get("aliases", ""), "[;|\n]"))
                supplier.tax_ids.update(map(compact, _split(cells.get("tax_ids", ""), "[;|,\n]")))
                supplier.ibans.update(map(compact, _IBAN.findall(cells["ibans"])))
    except csv.Error as error:
        raise BadOptionsError(
            f"{path} is not valid CSV; is a quote left open? ({error})"
        ) from error
    if not suppliers:
        raise BadOptionsError(f"{path} lists no supplier")
    return tuple(suppliers.values())


def _read_rows(text: str, path: Path) -> Iterator[dict[str, str]]:
    """The delimiter is the one with which most headings are known."""
    tried = (
        (_find_columns(row), len(row), delimiter, number)
        for delimiter in _DELIMITERS
        for number, row in enumerate(islice(_parse(text, delimiter, strict=False), _TITLE_ROWS))
    )
    columns, _, delimiter, number = max(
        tried, key=lambda t: (len(t[0]), bool(t[0]) and t[1]), default=({}, 0, ",", 0)
    )
    rows = _parse(text, delimiter, strict=True)
    heading = next(islice(rows, number, None), []) if columns else [""]
    accounts = [at for at, title in enumerate(heading) if _ACCOUNTS.search(title)]
    for row in rows:
        if columns and _find_columns(row) == columns:
            continue
        if len(heading) == 1:
            # A typed list has no quotes round "Acme, Inc.", but nor has it codes or more columns.
            row = [", ".join(filter(None, row))]
            if not columns and re.search(r"[;|\t]|, \S*\d{4}|^\S*\d\S*,|(?:,.*){3}", row[0]):
                raise BadOptionsError(f"{path} needs a row of headings, one of which is `name`")
        cells = {name: row[at] for name, at in (columns or {"name": 0}).items() if at < len(row)}
        yield cells | {"ibans": ";".join(row[at] for at in accounts if at < len(row))}


def _parse(text: str, delimiter: str, strict: bool) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline=None)
    for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict):
        # A spreadsheet keeps leading zeros as ="007".
        yield [re.sub(r'^="(.*)"$', r"\1", re.sub(r"[^\S\n]+", " ", cell.strip())) for cell in row]


def _find_columns(row: list[str]) -> dict[str, int]:
    """Empty unless one holds names."""
    known = [(*_COLUMNS[key], at) for at, key in enumerate(map(key_of, row)) if key in _COLUMNS]
    columns = {column: at for _, column, at in sorted(known, reverse=True)}
    return columns if "name" in columns else {}


def _split(cell: str, separator: str) -> list[str]:
    return [part.strip() for part in re.split(separator, cell) if re.search(r"\w{2}", part)]
