"""CPU time that the checks of meaning take on each page. Give `--threads 1`."""

import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack
from pathlib import Path
from pkgutil import resolve_name
from statistics import mean, median
from typing import Any
from unittest.mock import patch

from appliance import pipeline
from benchmarks.harness import NO_FORMULAS, make_parser, open_models

# By the module that calls them.
CHECKS = {
    "appliance.ocr.lines": "tag_lines respell style_words",
    "appliance.preprocess.text_detection": "remove_show_through remove_watermark",
    "appliance.engines.fast": "find_bend find_stamp_frames find_crossed_words"
    " separate_margin_stamps join_drop_capitals drop_ruling_bars",
    "appliance.ocr.unread_ink": "flag_wiped_rows flag_unspelt",
    "appliance.engines.assembly": "apply_styles",
}


class Stopwatch:
    def __init__(self) -> None:
        self.spent: Counter[str] = Counter()  # nanoseconds
        self._running = False

    def wrap(self, check: Callable[..., Any]) -> Callable[..., Any]:
        """A check within another, which reads again, counts only for the outer one."""

        def timed(*arguments: Any) -> Any:
            if self._running:
                return check(*arguments)
            self._running, began = True, time.process_time_ns()
            result = check(*arguments)
            self.spent[check.__name__] += time.process_time_ns() - began
            self._running = False
            return result

        return timed


def run_at_once(step: Callable[..., Any], *arguments: Any) -> Future[Any]:
    """Steps that run side by side would share their CPU time."""
    done: Future[Any] = Future()
    done.set_result(step(*arguments))
    return done


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()
    models, watch, pages = open_models(arguments), Stopwatch(), []
    with ExitStack() as stack:
        for module, names in CHECKS.items():
            if hasattr(resolve_name(module), "aside"):
                stack.enter_context(patch(f"{module}.aside", run_at_once))
            for name in (f"{module}.{name}" for name in names.split()):
                stack.enter_context(patch(name, watch.wrap(resolve_name(name))))
        for path in arguments.files:
            before = watch.spent.total()
            pipeline.read_page(models, path, 0, NO_FORMULAS)
            pages.append((watch.spent.total() - before) / 1e6)
    print(f"ms a page: median {median(pages):.0f}, mean {mean(pages):.0f}, most {max(pages):.0f}")
    for name, spent in watch.spent.most_common():
        print(f"  {name}: mean {spent / 1e6 / len(pages):.1f}")


if __name__ == "__main__":
    main()
