"""Reads a held page again from its picture, once its file has been erased."""

import os
from pathlib import Path

from PIL import Image

from appliance.document import Page
from appliance.service.tasks import Pipeline, Reread


def read_picture(pipeline: Pipeline, task: Reread) -> Page:
    """Read the picture, stretched to the page's size so that boxes are in the client's frame."""
    with Image.open(os.fsdecode(task.path)) as picture:
        stretched = picture.resize(task.size, Image.Resampling.LANCZOS)
    with os.fdopen(os.memfd_create("page"), "wb") as file:
        stretched.save(file, "PPM")
        file.flush()
        page = pipeline.read_page(Path(f"/proc/self/fd/{file.fileno()}"), 0, task.options)
    page.index = task.position
    return page
