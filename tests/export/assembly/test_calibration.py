"""A site's own scans as calibration pages."""

import numpy as np
import pytest
from PIL import Image

from appliance.document import Block
from export.assembly import calibration
from export.assembly.calibration import category_of, fill_in, pick_site_pages
from export.errors import BadArgumentsError
from export.gate.labelled_pages import LabelledPage
from export.synthetic import generate


def pages(shade, **counts):
    pixels = np.full((1, 1), shade, np.uint8)
    return [
        LabelledPage(pixels, [Block(kind, (0, 0, 1, 1), "", 1.0)])
        for kind, count in counts.items()
        for _ in range(count)
    ]


def test_missing_kinds_are_filled_in_and_the_mix_is_told():
    mixed, told = fill_in(pages(0, text=9, table=1), pages(255, text=5, table=3, formula=2))

    own = [category_of(page) for page in mixed if page.pixels.item() == 0]
    assert (len(mixed), own) == (10, ["text"] * 5 + ["table"])
    assert told == (
        "0 formula pages found, 2 generated; 1 table pages found, 2 generated; "
        "9 text pages found, 0 generated"
    )


def test_pages_are_drawn_from_every_folder_and_frame_and_junk_is_named(tmp_path, capsys):
    page = Image.new("L", (40, 40))
    (tmp_path / "march").mkdir()
    page.save(tmp_path / "march" / "two.tif", save_all=True, append_images=[page])
    (tmp_path / "notes.txt").write_text("not a scan")
    (tmp_path / ".thumbnails").mkdir()
    page.save(tmp_path / ".thumbnails" / "two.png")

    assert sorted(index for _, index in pick_site_pages(tmp_path)) == [0, 1]
    assert "notes.txt" in capsys.readouterr().err

    for number in range(2 * calibration.SITE_PAGES):
        page.save(tmp_path / f"{number}.png")
    assert len(pick_site_pages(tmp_path)) == calibration.SITE_PAGES


def test_the_pages_that_are_used_do_not_all_come_from_the_first_folder(tmp_path):
    for name in ("contracts", "receipts"):
        (tmp_path / name).mkdir()
        for number in range(15):
            Image.new("L", (40, 40)).save(tmp_path / name / f"{number}.png")

    first = pick_site_pages(tmp_path)[:10]

    assert {path.parent.name for path, _ in first} == {"contracts", "receipts"}


def test_a_folder_without_scans_is_refused(tmp_path):
    with pytest.raises(BadArgumentsError, match="holds no scan"):
        pick_site_pages(tmp_path)


def test_a_turned_scan_is_set_upright_with_its_table_and_a_blank_one_dropped(models, tmp_path):
    truth = generate("table_page")
    Image.fromarray(np.rot90(truth.pixels)).save(tmp_path / "turned.png")
    Image.new("L", (800, 1100), 255).save(tmp_path / "blank.png")

    page = calibration.label_with_models(models, tmp_path / "turned.png", 0)

    assert category_of(page) == "table"
    assert page.pixels.shape[0] > page.pixels.shape[1]
    (crop, _), (true_crop, _) = (
        s.crops("table")[0] for s in (page, LabelledPage(truth.pixels, truth.blocks))
    )
    assert crop.mean() == pytest.approx(true_crop.mean(), abs=5)
    assert calibration.label_with_models(models, tmp_path / "blank.png", 0) is None
