import cv2
import numpy as np
import pytest

from appliance.imaging.ink import component_stats, grey_percentile
from appliance.imaging.morphology import dilated, eroded

NOISE = np.random.default_rng(0).integers(0, 256, (150, 90), np.uint8)


@pytest.mark.parametrize(("width", "height"), [(21, 1), (1, 33), (65, 27), (301, 1)])
def test_long_kernels_agree_with_opencv(width, height):
    kernel = np.ones((height, width), np.uint8)
    assert np.array_equal(dilated(NOISE, width, height), cv2.dilate(NOISE, kernel))
    assert np.array_equal(eroded(NOISE, width, height), cv2.erode(NOISE, kernel))


@pytest.mark.parametrize("level", [0, 70, 256])
def test_pieces_of_ink_agree_with_opencv(level):
    mask = (level > NOISE) * np.uint8(255)
    assert np.array_equal(component_stats(mask), cv2.connectedComponentsWithStats(mask)[2][1:])


@pytest.mark.parametrize("percent", [0, 50, 90, 100])
@pytest.mark.parametrize("levels", [NOISE, NOISE[0, :1], NOISE[0, :4]])
def test_counted_percentiles_agree_with_numpy(levels, percent):
    assert grey_percentile(levels, percent) == pytest.approx(np.percentile(levels, percent))
