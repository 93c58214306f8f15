"""Known forms, read with the real detector and reader."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

from appliance.errors import BadOptionsError
from appliance.geometry.boxes import grown, share_inside, window
from appliance.geometry.frame import map_boxes
from appliance.preprocess.page_image import PageImage
from appliance.templates.cache import TemplateCache
from appliance.templates.enrolment import template_of
from appliance.templates.store import TemplateStore
from export.synthetic import degrade, degrade_pixels, generate
from export.synthetic.pages.form import form

SCANNER = ["skew", "noise", "jpeg"]


@pytest.fixture(scope="module")
def template(models):
    return template_of(models, form(1, "en").pixels)


@pytest.fixture
def read(models, template, tmp_path):
    TemplateStore(tmp_path).add("claim", template)
    cache = TemplateCache(tmp_path)
    return lambda pixels: cache.read(models, PageImage.of(np.ascontiguousarray(pixels)))


def scanned(pixels):
    return degrade_pixels(pixels, 0.4, 1, SCANNER)[0]


def plain(text):
    return text.replace(" ", "").replace("O", "0")  # alike in typewriter faces


def texts(known):
    return [line.text for line in known.lines]


def line_with(sample, start):
    return next(line for line in sample.lines if line.text.startswith(start))


@pytest.mark.parametrize(("quarter_turns", "dpi"), [(0, 150), (1, 200), (2, 300)])
def test_a_filled_in_copy_gives_its_own_values_in_their_places(read, quarter_turns, dpi):
    sample = degrade(form(1, "en", filling=dpi), 0.4, dpi, SCANNER)
    pixels = cv2.resize(sample.pixels, None, None, dpi / 150, dpi / 150, cv2.INTER_CUBIC)
    known = read(np.rot90(pixels, quarter_turns))
    assert (known.template, known.image.rotation) == ("claim", 90 * quarter_turns)
    found = plain("".join(texts(known)))
    assert [line.text for line in sample.lines if plain(line.text) not in found] == []
    if not quarter_turns:
        truth = sample.lines[-1]
        line = next(line for line in known.lines if line.text.startswith(truth.text[:5]))
        box = map_boxes(np.array(line.bbox, float), known.image.frame.to_scan)[0]
        assert share_inside(truth.bbox, grown(box, 4)) > 0.9


def test_intact_print_is_not_read_again(read, models, monkeypatch):
    counts, original = [], models.reader.read
    monkeypatch.setattr(
        models.reader,
        "read",
        lambda *given, **more: counts.append(len(given[1])) or original(*given, **more),
    )
    known = read(scanned(form(1, "en").pixels))
    assert sum(counts) < len(known.lines) / 3


def test_ticks_are_those_of_this_copy(read):
    for filling in (1, 2):
        sample = form(1, "en", filling=filling)
        truth = [box.bbox for block in sample.blocks for box in block.checkboxes if box.checked]
        lines = read(scanned(sample.pixels)).lines
        ticks = [word.bbox for line in lines for word in line.words if word.text == "☑"]
        assert len(ticks) == len(truth)
        assert all(any(share_inside(tick, box) > 0.5 for tick in ticks) for box in truth)


def test_one_changed_digit_in_the_print_is_read_afresh(read, template):
    sample = form(1, "en")
    edition = sample.lines[-1]
    x0, y0, x1, y1 = edition.words[-1].bbox  # a year in brackets, whose 0 now replaces its 2
    first, width = x0 + round((x1 - x0) * 0.11), round((x1 - x0) * 0.195)
    pixels = sample.pixels.copy()
    pixels[y0:y1, first : first + width] = pixels[y0:y1, first + width : first + 2 * width]
    assert any("(20" in line.text for line in template.lines)
    assert any("(00" in text for text in texts(read(scanned(pixels))))


def test_erased_and_struck_out_print_is_not_repeated_from_the_blank(read, models, monkeypatch):
    sample = form(1, "en")
    note, title = line_with(sample, "Complete"), sample.lines[1]
    pixels = sample.pixels.copy()
    pixels[window(grown(next(word for word in note.words if word.text == "dark").bbox, 1))] = 255
    image, (x0, y0, x1, y1) = Image.fromarray(pixels), title.words[0].bbox
    ImageDraw.Draw(image).line((x0, (y0 + y1) // 2, x1, (y0 + y1) // 2), "black", 2)
    polygons, original = [], models.reader.read
    monkeypatch.setattr(
        models.reader,
        "read",
        lambda *given, **more: polygons.extend(given[1]) or original(*given, **more),
    )
    assert "dark" not in " ".join(texts(read(np.asarray(image))))
    assert any(share_inside(title.bbox, polygon.box) > 0.8 for polygon in polygons)


def test_other_pages_take_the_ordinary_path(read):
    beside = np.hstack(
        [form(1, "en").pixels, generate("paper").pixels[:, :300][:1650].repeat(2, 0)[:1754]]
    )
    for pixels in (form(2, "en", filling=1).pixels, generate("invoice").pixels):
        assert read(pixels).startswith("it is like")
    assert read(beside) == "it is like `claim`, but has writing beyond the form's edge"
    assert read(np.full((900, 700), 255, np.uint8)) is None


def test_reading_stores_nothing_and_follows_the_folder(read, tmp_path):
    pixels = form(1, "en", filling=1).pixels
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert read(pixels)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    TemplateStore(tmp_path).remove("claim")
    assert read(pixels) is None


def test_a_damaged_template_is_passed_over(read, tmp_path, caplog):
    caplog.set_level("WARNING")  # OpenVINO's converter raises the level for the whole process
    (tmp_path / "other.template").write_bytes(b"torn")
    assert read(form(1, "en").pixels).template == "claim"
    assert "the template other cannot be used" in caplog.text


def test_a_bad_name_and_an_empty_page_are_refused(models, template, tmp_path):
    with pytest.raises(BadOptionsError, match="name"):
        TemplateStore(tmp_path).add("../claim", template)
    with pytest.raises(BadOptionsError, match="lines of clear print"):
        template_of(models, np.full((900, 700), 255, np.uint8))


def test_rows_written_where_the_blank_has_nothing_are_read(read):
    pixels = form(1, "en").pixels.copy()
    for row, column in np.ndindex(3, 2):
        at = 300 + 400 * column, 1520 + 45 * row
        cv2.putText(pixels, f"Item {row}{column}", at, cv2.FONT_HERSHEY_SIMPLEX, 0.8, (0, 0, 0), 2)
    known = read(scanned(pixels))
    assert "Item 21" in texts(known)
