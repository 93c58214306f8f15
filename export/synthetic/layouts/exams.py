"""Questions with lettered options, which stand in rows and columns but are no table."""

from export.synthetic.layouts.design import Design
from export.synthetic.layouts.figures import figure
from export.synthetic.layouts.galley import Galley, GalleyRun, set_line, shift
from export.synthetic.layouts.tables import table


def questions(d: Design, width: float) -> Galley:
    random, galley = d.random, Galley()
    ruled, numbered, space = random.chance(0.3), random.chance(0.8), d.em * random.uniform(0.3, 2.5)
    marker = random.choice(("{letter}.", "({a})", "{letter}", "{letter}", "{a})"))
    for number in range(start := random.randint(1, 30), start + random.randint(1, 5)):
        pictured = width > 18 * d.em and random.chance(0.2)
        wide = width * (0.55 if pictured else 1)
        text = random.paragraph(1, random.choice((1, 2)))[:-1] + random.choice("??:")
        tab = d.em * random.uniform(1.2, 2.2)
        runs = d.hang(f"{number}.", text, d.body, wide, tab) if numbered else d.text(text, wide)
        one, gap = Galley.of(("list_item", "text"), runs), d.em * random.uniform(0, 1.5)
        options = shift(_set_options(d, wide - tab, marker), tab, 0)
        if random.chance(0.35):
            small = table(d, 0.8 * wide) if wide > 16 * d.em and random.chance(0.4) else None
            high = d.em * random.uniform(3, 8)
            one.add(small or figure(d, wide / 2, high), d.em * random.uniform(0.3, 1.5), tab)
            one.add(Galley.of(("text", "list_item"), options), d.em)
        else:  # options are part of the question that they follow
            one = Galley.of(("list_item", "text"), runs + shift(options, 0, one.height + gap))
        if pictured:
            one.put(figure(d, 0.4 * width, one.height * random.uniform(0.6, 1)), 0.6 * width, 0)
        if ruled:
            one.rulings.append((0, one.height + space / 2, width, one.height + space / 2))
        galley.add(one, space)
    return galley


def _set_options(d: Design, width: float, marker: str) -> list[GalleyRun]:
    random, runs = d.random, list[GalleyRun]()
    across = random.choice((1, 2, 2, 4) if width > 28 * d.em else (1, 2, 2))
    answer = random.choice(("{word}", "{small}", "{Word} {word}", "${decimal}", "", ""))
    strong, tab = d.vary(d.body, 0.5, 0, 0.1), d.em * random.uniform(1.2, 2)
    pitch = max(d.pitch * random.uniform(1, 1.8), d.em * random.uniform(2.2, 3) * (not answer))
    for n in range(4):
        random.count = n + 1
        sign = random.complete(marker)
        if answer:
            option = d.hang(sign, random.complete(answer), d.body, max(width, 20 * d.em), tab)
            option[0].lead = strong, strong.width(sign)
        else:  # a fraction
            option = [set_line(sign, strong, 0, d.em / 2)]
            option += [set_line(random.say("small"), d.small, tab, y * d.em) for y in (0, 1.1)]
            if random.chance(0.4):
                option[1].height = 2 * d.em
                del option[2]
        row, column = divmod(n, across)
        runs += shift(option, column * width / across, row * pitch)
    return runs
