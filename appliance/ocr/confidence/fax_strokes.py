"""Doubt what a standard fax may have changed, since a level stroke can fall between its rows.

Without that stroke e is c, t is l, and 2 is 7. The reader is then nearly sure, and only its second
choice shows that something is amiss. Taking that choice would spoil more words than it mends.
"""

import re
from dataclasses import replace

from appliance.models.ctc import RISKS, Reading
from appliance.text.doubt import Doubt

# The characters, and the chance of a rival above which about one in three is wrong.
# The rival of a word's first letter is mostly its capital.
_SUSPECTS = (
    (re.compile("(?<=[A-Za-z])[cl]"), RISKS.index("other_letter"), 0.012),
    (re.compile("[27]"), RISKS.index("other_digit"), 0.003),
)


def doubt_lost_strokes(reading: Reading) -> Reading:
    doubts = reading.doubts.copy()
    for pattern, risk, most in _SUSPECTS:
        for found in pattern.finditer(reading.text):
            if reading.risks[found.start(), risk] > most:
                doubts[found.start()] |= Doubt.LOST_STROKE
    return replace(reading, doubts=doubts)
