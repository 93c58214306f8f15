import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from appliance.text.latex import count_symbols, is_valid, split_number, tidy, tokens_of


@pytest.mark.parametrize(
    ("generated", "tidied"),
    [
        (r"z ^ { 3 } + z = z", r"z^{3}+z = z"),
        (r"\mu x \leq \frac { 1 } { 2 \pi }", r"\mu x \leq \frac{1}{2\pi}"),
        (r"\sum _ { i = 1 } f ^ { \prime \prime } \quad \\", r"\sum_{i=1}f''"),
        (r"\left < a \right > \not = b", r"\left<a\right>\not=b"),
        (r"x \colon = 1 \text { if so } \text { o r }", r"x := 1\text{ if so }\text{or}"),
        (r"\begin{array} { r l } { a } & { b } \end{array}", r"a\quad b"),
        (r"a & = b \\ & = c", r"\begin{aligned}a & = b \\ & = c\end{aligned}"),
        (r"a \\ b", r"\begin{gathered}a \\ b\end{gathered}"),
        (r"\begin{array} { c } a \\ b \end{array}", r"\begin{array}{c}a \\ b\end{array}"),
        (r"\begin{cases} 1 & x \\ 0 \end{cases}", r"\begin{cases}1 & x \\ 0\end{cases}"),
    ],
)
def test_tidy_writes_as_a_person_would(generated, tidied):
    assert tidy(generated) == tidied
    assert is_valid(tidied)


@pytest.mark.parametrize(
    "latex",
    [
        "",
        r"\quad {}",
        r"\frac{a}{b",
        r"a}{b",
        r"\left( a",
        r"{\left( a} \right)",
        r"\begin{matrix} a \end{cases}",
        r"\begin{document} a \end{document}",
        r"\input{/etc/passwd}",
        r"\text{\input{secret}}",
        r"\notacommand x",
        r"^^5cinput{secret}",
        r"\text{^^5cinput secret}",
        r"\text{50% of} x",
        r"a $ b",
        r"x^",
    ],
)
def test_broken_or_acting_latex_is_invalid(latex):
    assert not is_valid(latex)


def test_only_what_prints_is_counted():
    assert count_symbols(r"\mathbf{x}^{2} \, \left( \alpha \right) \text{if so}") == 9


@pytest.mark.parametrize(
    ("latex", "number"),
    [
        (r"a = b \quad ( 1 2 )", "(12)"),
        (r"a = b & & ( A . 3 b )", "(A.3b)"),
        (r"a = b \tag { 4 }", "(4)"),
        (r"a = f ( 1 )", None),
        (r"a = b \quad ( x > 0 )", None),
    ],
)
def test_an_equation_number_is_kept_apart(latex, number):
    assert split_number(latex) == ("a = b " if number else latex, number)


SYMBOLS = ["a", "1", "=", r"\mu"]
STRUCTURE = [*"{}^_& ", "\\\\", "\\", r"\left", r"\right", r"\begin{array}{ll}", r"\end{array}"]
LAYOUTS = ["%s", r"\begin{array} { l l } %s \end{array}", r"\begin{aligned} %s \end{aligned}"]


def symbols(latex):
    return tuple(token for token in tokens_of(latex) if token in SYMBOLS)


pieces = st.lists(st.sampled_from(SYMBOLS + STRUCTURE), max_size=20).map(" ".join)
cells = st.lists(st.sampled_from([*SYMBOLS, "{ a 1 }", "a ^ { 1 }"]), min_size=1).map(" ".join)
rows = st.lists(cells, min_size=1, max_size=3).map(" & ".join)
# A row that is said twice is dropped on purpose.
bodies = st.lists(rows, min_size=1, max_size=3, unique_by=symbols).map(r" \\ ".join)
layouts = st.builds(str.__mod__, st.sampled_from(LAYOUTS), bodies)


@settings(max_examples=200)
@given(pieces | layouts)
def test_tidying_keeps_every_symbol_in_its_order(latex):
    assert symbols(tidy(latex)) == symbols(latex)


@given(layouts)
def test_tidying_keeps_a_formula_valid(latex):
    assert is_valid(tidy(latex))


@pytest.mark.parametrize(
    ("written", "tidied"),
    [
        (r"\begin{aligned} & a & = b \end{aligned}", "a = b"),
        (r"\begin{aligned} & a = b \\ & a = b \\ \end{aligned}", "a = b"),
        (r"& a = & b \\ & a = & b", "a = b"),
        (r"\begin{gathered} a = b \\ a = c \end{gathered}", None),
        (r"\begin{array}{cc} 0 & 1 \\ 0 & 1 \end{array}", None),
    ],
)
def test_a_lone_equation_loses_its_layout_even_if_it_is_said_twice(written, tidied):
    assert tidy(written).replace(" ", "") == (tidied or written).replace(" ", "")
