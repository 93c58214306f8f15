"""Chinese VAT invoices, in the paper form and the fully digital one."""

from decimal import Decimal
from itertools import count

from export.synthetic.business import in_capitals
from export.training.fields.examples import FieldExample
from export.training.fields.generator.author import Author, Business
from export.training.fields.generator.sales import Bill, share_of
from export.training.fields.generator.typesetter import PlacedRun, Typesetter


def write_vat_invoice(seed: int) -> FieldExample:
    author = next(a for n in count() if (a := Author(f"vat invoice {n}", seed)).chinese)
    page = Typesetter(author, 110, author.choice([0, 0.03, 0.1, 0.2]), author.uniform(-0.5, 0.5))
    bill, digital = Bill.invent(author, "invoice", 2000), author.chance(0.35)
    seller, buyer = author.invent_business(incorporated=0.95), author.invent_business()
    if author.chance(0.2):
        buyer = Business(name := author.choice(["个人", author.say("person")]), name, "", [""])
    number = author.complete("{small}{d4}{small}" + "{d4}" * 3 * digital)
    _head(author, page, number, digital)
    parties = [_party(author, party, digital) for party in (buyer, seller)]
    if digital:
        page.columns(
            *([[PlacedRun(x, t)] for t in p] for x, p in zip((0.04, 0.54), parties, strict=True))
        )
    else:
        cipher = [
            [PlacedRun(0.62, author.complete("{d4}<{small}*+{d4}/>{d4}-{small}"))] for _ in range(4)
        ]
        page.columns(
            [[PlacedRun(0.06, t)] for t in parties[0]], cipher, _spell_down(author, "购买方")
        )
    tax = _table(author, page, bill)
    net, total = bill.total, bill.total + tax
    label = author.choice(["合\t计", "合 计", "合计", "计", ""])
    page.row(
        PlacedRun(0.08, label), PlacedRun(0.8, f"¥{net}", "right"), PlacedRun(1, f"¥{tax}", "right")
    )
    words = author.choice(["ⓧ", "⊗", ""]) + in_capitals(total)
    page.row(
        PlacedRun(0.03, "价税合计（大写）"),
        PlacedRun(0.3, words),
        PlacedRun(0.72, f"（小写）¥{total}"),
    )
    if not digital:
        remarks = [
            [PlacedRun(0.62, author.complete("订单号：{d4}{d4}"))],
            [PlacedRun(0.7, seller.name[2:])],
        ]
        side = _spell_down(author, "销售方")
        page.columns(
            [[PlacedRun(0.06, t)] for t in parties[1]], remarks[: author.randint(0, 2)], side
        )
    staff = (
        ["开票人：{person}"]
        if digital
        else ["收款人：{person}", "复核：", "开票人：{person}", "销售方：（章）"]
    )
    page.row(*(PlacedRun(n / 4, author.complete(text)) for n, text in enumerate(staff)))
    page.row(PlacedRun(0.8, "发票专用章" * author.chance(0.5)))
    values = {"number": number, "date": author.today, "seller": seller.name, "buyer": buyer.name}
    values |= {"subtotal": net, "tax": tax, "total": total}
    truth = bill.truth | {name: [str(value)] for name, value in values.items()}
    truth["due_date"] = []
    return FieldExample("invoice", "zh_CN", page.pages, truth)


def _spell_down(author: Author, word: str) -> list[list[PlacedRun]]:
    """Vertical text, which is read as one word or character by character."""
    return [[], *([PlacedRun(0, part)] for part in author.choice([word, ["", word]]))]


def _head(author: Author, page: Typesetter, number: str, digital: bool) -> None:
    code, day = author.complete("0{d4}{d4}{small}{digit}"), author.day(author.today)
    title = [
        [PlacedRun(0.5, author.say("vat_title"), "centre", 1.6)],
        [PlacedRun(0.45, "国家税务总局")],
    ]
    details = [f"发票号码：{number}", f"开票日期：{day}"]
    left = []
    if not digital and author.chance(0.4):
        details[0], left = author.choice(["No ", "№ ", "No", ""]) + number, [[PlacedRun(0.1, code)]]
        details[1:1] = [code, number]
    elif not digital:
        details = [
            f"发票代码：{code}",
            *details,
            author.complete("校验码：{d4}{digit} {d4}{digit}"),
        ]
        left = [[], [], [PlacedRun(0, author.complete("机器编号：{d4}{d4}{d4}"))]]
    page.columns(left, title, [[PlacedRun(0.74, text)] for text in details])


def _party(author: Author, party: Business, digital: bool) -> list[str]:
    gap = author.choice(["", "\t"])
    tax_id = author.complete("91{d4}{d4}{d4}{letter}{letter}{small}") * bool(party.domain)
    name = author.choice(["名称：", "名\t称：", "名 称：", "名\t称：", "称："]) + gap + party.name
    if digital:
        return [name, f"统一社会信用代码/纳税人识别号：{tax_id}"]
    filled = bool(party.domain) and author.chance(0.7)
    address, bank = author.complete("{street} {phone}"), author.complete("{bank} {d4}{d4}{d4}")
    return [
        name,
        f"纳税人识别号：{gap}{tax_id}",
        "地址、电话：" + address * filled,
        "开户行及账号：" + bank * filled,
    ]


def _table(author: Author, page: Typesetter, bill: Bill) -> Decimal:
    """Returns the tax."""
    rows = [["货物或应税劳务、服务名称", "数量", "单价", "金额", "税率", "税额"]]
    taxes = [share_of(item.amount, bill.rate) for item in bill.items]
    for item, tax in zip(bill.items, taxes, strict=True):
        figures = item.quantity, item.unit_price, item.amount, f"{bill.rate}%", tax
        rows.append([item.description, *map(str, figures)])
    for name, *cells in rows:
        placed = zip((0.52, 0.66, 0.8, 0.87, 1), cells, strict=True)
        page.row(PlacedRun(0, name), *(PlacedRun(x, text, "right") for x, text in placed))
    page.skip(author.uniform(0, 4))
    return sum(taxes, Decimal())
