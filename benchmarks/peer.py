"""One peer in a process of its own: it reads each path on standard input and answers with a line.

This runs in the peers' environment, where Pagebox is not installed.
"""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

Read = Callable[[str], object]


def rapidocr(threads: int) -> Read:
    import rapidocr

    models = Path(rapidocr.__file__).parent / "models"
    settings = {"Global.log_level": "error", "EngineConfig.openvino.inference_num_threads": threads}
    for stage, pattern in (("Det", "*det*"), ("Cls", "*cls*"), ("Rec", "*rec*")):
        settings[f"{stage}.engine_type"] = rapidocr.EngineType.OPENVINO
        settings[f"{stage}.model_path"] = str(next(models.glob(f"{pattern}.onnx")))
    engine: Read = rapidocr.RapidOCR(params=settings)
    return engine


def pymupdf(threads: int) -> Read:
    import pymupdf
    import pymupdf4llm

    def read(path: str) -> object:
        with pymupdf.open("pdf", pymupdf.open(path).convert_to_pdf()) as document:
            return pymupdf4llm.to_json(document, force_ocr=True)

    return read


def pymupdf4llm(threads: int) -> Read:
    import pymupdf4llm

    return lambda path: pymupdf4llm.to_markdown(path, use_ocr=False)


def tesseract(threads: int) -> Read:
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}  # it is slower with more
    return lambda path: subprocess.run(
        ["tesseract", path, "-"], env=environment, capture_output=True, check=True
    )


def main() -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # the peers talk on standard output
    peers = {peer.__name__: peer for peer in (rapidocr, pymupdf, pymupdf4llm, tesseract)}
    read = peers[sys.argv[1]](int(sys.argv[2]))
    for line in sys.stdin:
        read(line.rstrip("\n"))
        print("done", file=answers, flush=True)


if __name__ == "__main__":
    main()
