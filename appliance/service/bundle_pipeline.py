"""The real work: a bundle's models behind the three functions of the pipeline."""

import gc
import os
from collections.abc import Iterable
from pathlib import Path

import cv2

from appliance import fields, pipeline
from appliance.document import Extent, Page, Summary
from appliance.documents.suppliers.layout_store import Approval
from appliance.documents.suppliers.site import Site
from appliance.engines.assembly import choose_engine
from appliance.intake.files import load_page
from appliance.models.loader import Models
from appliance.options import Options
from appliance.protocol.status import Runtime
from appliance.render.pictures import encode_jpeg
from appliance.service.tasks import Setup
from appliance.service.warm_up import warm_up
from appliance.templates.cache import TemplateCache
from appliance.worker.priority import YieldingBackend
from backends.bundle import Bundle
from backends.selection import open_backend, select_target

# A4 at 200 dpi: a decimal point is still plain to see.
PICTURE_SIDE = 2400
PICTURE_QUALITY = 85


class BundlePipeline:
    def __init__(self, setup: Setup) -> None:
        settings, cache = setup.configuration.worker, Path(setup.cache)
        bundle = Bundle.open(Path(setup.configuration.paths.bundle))
        forced = None if settings.backend == "auto" else settings.backend
        chosen = select_target(bundle, forced, cache)
        backend = open_backend(bundle, chosen.target, settings.threads or None, cache)
        # On a box, a user who runs `parse` may not look into the daemon's state.
        forms = setup.configuration.templates_folder
        self.templates = TemplateCache(forms) if os.access(forms.parent, os.X_OK) else None
        self.site = Site.open(setup.configuration)
        self.models = Models(YieldingBackend(backend))
        self.runtime = Runtime(
            str(bundle.folder),
            chosen.target,
            chosen.device,
            {str(role): precision for role, precision in chosen.precisions.items()},
            {str(target): why for target, why in chosen.passed_over.items()},
            bundle.fingerprint,
        )
        if setup.warm_up:
            warm_up(self.models)
            gc.freeze()  # or each full collection, of 40 ms, goes through all that is loaded

    def check_options(self, options: Options) -> None:
        fields.check_options(options)
        if options.wants_fields:
            self.site.open_suppliers()
        choose_engine(self.models, options)

    def count_pages(self, path: Path, options: Options) -> int:
        return pipeline.count_pages(path, options)

    def read_page(self, path: Path, index: int, options: Options) -> Page:
        try:
            return pipeline.read_page(self.models, path, index, options, self.templates)
        finally:
            self.models.backend.bundle.check_mapped_files()

    def picture(self, path: Path, index: int, options: Options) -> bytes:
        pixels = load_page(path, index, options.password).pixels
        scale = min(1.0, PICTURE_SIDE / max(pixels.shape[:2]))
        size = [max(1, round(side * scale)) for side in pixels.shape[1::-1]]
        small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
        return encode_jpeg(small.astype(pixels.dtype), PICTURE_QUALITY)

    def finish_document(self, pages: Iterable[Page], options: Options) -> Summary:
        return pipeline.finish_document(pages, options, self.site)

    def regroup(self, pages: Iterable[Page], options: Options, extents: list[Extent]) -> Summary:
        return pipeline.finish_document(pages, options, self.site, extents)

    def learn_layout(self, approval: Approval) -> None:
        self.site.learn(approval)
