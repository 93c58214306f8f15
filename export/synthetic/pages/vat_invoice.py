"""Chinese VAT invoices: a printed brown form, and entries that never quite line up with it."""

from dataclasses import replace

from stdnum.cn import uscc

from export.synthetic.business import Sale, in_capitals
from export.synthetic.canvas import Align, Canvas
from export.synthetic.fonts import Font
from export.synthetic.sample import DPI, Sample
from export.synthetic.seal import stamp
from export.synthetic.writer import Writer

_SIZE = (680.0, 397.0)  # 240 by 140 mm
_BROWN = (140, 78, 44)
_LEFT, _RIGHT, _DIVIDE = 36, 644, 392
_BUYER, _ITEMS, _SUM, _TOTAL, _SELLER, _BOTTOM = 88, 150, 258, 276, 300, 362  # where rows start
_COLUMNS = {
    "货物或应税劳务名称": (36, 196),
    "规格型号": (196, 262),
    "单位": (262, 298),
    "数量": (298, 356),
    "单价": (356, 428),
    "金额": (428, 522),
    "税率": (522, 556),
    "税额": (556, 644),
}


class _VatInvoiceForm:
    def __init__(self, writer: Writer, dpi: int) -> None:
        self.canvas = Canvas(_SIZE, dpi)
        self.printed = Font("times", 9.5, colour=_BROWN)
        ink = writer.choice([(20, 20, 20), (40, 50, 110)])
        self.typed = Font(writer.choice(["times", "courier", "mono"]), 9.5, colour=ink)
        self._drift = writer.uniform(-1.5, 3), writer.uniform(-2, 2)

    def label(self, text: str, x: float, y: float, align: Align = "left") -> None:
        self.canvas.write(text, x, y, self.printed, align)

    def enter(self, text: str, x: float, y: float, align: Align = "left") -> None:
        self.canvas.write(text, x + self._drift[0], y + self._drift[1], self.typed, align)

    def side_label(self, text: str, x: float, top: float) -> None:
        self.canvas.write("\n".join(text), x + 6, top + 32 - 6.5 * len(text), self.printed)
        for edge in (x, x + 22):
            self.canvas.rule(edge, top, edge, top + 62, _BROWN)


def vat_invoice(seed: int, dpi: int = DPI) -> Sample:
    writer = Writer("vat invoice", seed, "zh")
    sale = replace(Sale.invent(writer, "goods", 5, 2000), number=writer.complete("{d4}{d4}"))
    codes = {name: _tax_id(writer) for name in ("buyer_tax_id", "seller_tax_id")}
    form = _VatInvoiceForm(writer, dpi)
    canvas = form.canvas
    canvas.frame(_LEFT, _BUYER, _RIGHT, _BOTTOM, _BROWN)
    for y in (_ITEMS, _TOTAL, _SELLER):
        canvas.rule(_LEFT, y, _RIGHT, y, _BROWN)
    canvas.write(writer.complete("00{d4}{d4}"), 90, 36, Font("helvetica", 15))
    title = f"增值税{writer.choice(['专用', '普通'])}发票"
    canvas.write(title, 340, 30, form.printed.scaled(2.1).bold(), "centre", "heading")
    for y in (58, 61):
        canvas.rule(250, y, 430, y, _BROWN)
    canvas.write(f"No {sale.number}", 490, 34, Font("times", 16, colour=(40, 50, 110)))
    form.label("开票日期：", 490, 68)
    form.enter(f"{sale.date:%Y年%m月%d日}", 542, 68)
    _party(form, writer, "购买方", sale.buyer, codes["buyer_tax_id"], _BUYER)
    form.side_label("密码区", _DIVIDE, _BUYER)
    cipher = ("".join(writer.choices("0123456789+-*/<>", k=28)) for _ in range(4))
    form.enter("\n".join(cipher), _DIVIDE + 40, _BUYER + 6)
    _charges(form, writer, sale)
    _party(form, writer, "销售方", sale.seller, codes["seller_tax_id"], _SELLER)
    form.side_label("备注", _DIVIDE, _SELLER)
    for text, x in (("收款人：", 44), ("复核：", 200), ("开票人：", 330), ("销售方：（章）", 470)):
        form.label(text, x, _BOTTOM + 8)
    stamp(canvas, writer, sale.seller, (560, 345), "red")
    items = [item.truth() for item in sale.items]
    fields = sale.truth() | codes
    return Sample(canvas.pixels(), "vat_invoice", "zh", canvas.blocks, fields, items, "zh_CN")


def _tax_id(writer: Writer) -> str:
    """A unified social credit code ends in a check digit, and leaves out five letters."""
    code = writer.say("tax_id").translate(str.maketrans("IOSVZ", "JPTWY"))
    return code[:-1] + uscc.calc_check_digit(code) if code.startswith("9") else code


def _party(
    form: _VatInvoiceForm, writer: Writer, role: str, name: str, tax_id: str, top: float
) -> None:
    form.side_label(role, _LEFT, top)
    entries = {
        "名            称：": name,
        "纳税人识别号：": tax_id,
        "地址、电话：": writer.complete("{town}{street} 555{digit}{d4}"),
        "开户行及账号：": writer.complete("{town}银行 {d4}{d4}{d4}"),
    }
    for row, (label, value) in enumerate(entries.items()):
        form.label(label, _LEFT + 28, top + 5 + 14 * row)
        form.enter(value, _LEFT + 102, top + 5 + 14 * row)


def _charges(form: _VatInvoiceForm, writer: Writer, sale: Sale) -> None:
    for heading, (left, right) in _COLUMNS.items():
        form.canvas.rule(left, _ITEMS, left, _TOTAL, _BROWN)
        form.label(heading, (left + right) / 2, _ITEMS + 4, "centre")
    for row, item in enumerate(sale.items):
        y = _ITEMS + 21 + 15 * row
        form.enter(item.description, _LEFT + 6, y)
        numbers = (item.quantity, item.unit_price, item.amount, f"{sale.rate}%", sale.tax_on(item))
        texts = [writer.complete("{letter}-{small}"), writer.say("unit"), *map(str, numbers)]
        for text, (_, right) in zip(texts, list(_COLUMNS.values())[1:], strict=True):
            form.enter(text, right - 7, y, "right")
    form.label("合          计", 116, _SUM + 2, "centre")
    form.enter(f"¥{sale.subtotal}", _COLUMNS["金额"][1] - 7, _SUM + 2, "right")
    form.enter(f"¥{sale.tax}", _RIGHT - 7, _SUM + 2, "right")
    form.canvas.rule(196, _TOTAL, 196, _SELLER, _BROWN)
    form.label("价税合计（大写）", 116, _TOTAL + 7, "centre")
    form.enter(in_capitals(sale.total), 214, _TOTAL + 7)
    form.label("（小写）", 480, _TOTAL + 7)
    form.enter(f"¥{sale.total}", 526, _TOTAL + 7)
