"""The models of one bundle on one backend, each loaded when it is first needed."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from appliance.models.detector import Detector
from appliance.models.reader import Reader
from appliance.models.table import TableModel
from backends.bundle import Role
from backends.contract import Backend

if TYPE_CHECKING:
    from appliance.models.formula.crop_model import CropModel
    from appliance.models.formula.reader import FormulaReader
    from appliance.models.unified.model import UnifiedModel

Model = TypeVar("Model")


class Models:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self._loaded: dict[str, Any] = {}
        self._lock = threading.RLock()

    def has(self, role: Role) -> bool:
        return role in self.backend.bundle.manifest.models

    @property
    def reads_lines(self) -> bool:
        return self.has("detector") and self.has("reader")

    @property
    def has_unirec(self) -> bool:
        entry = self.backend.bundle.manifest.models.get("formula")
        return entry is not None and entry.family == "unirec"

    @property
    def detector(self) -> Detector:
        return self._once("detector", Detector)

    @property
    def reader(self) -> Reader:
        return self._once("reader", Reader)

    @property
    def table(self) -> TableModel | None:
        return self._once("table", TableModel) if self.has("table") else None

    @property
    def unified(self) -> "UnifiedModel":
        from appliance.models.unified.model import UnifiedModel

        return self._once("unified", UnifiedModel)

    @property
    def formula(self) -> "FormulaReader":
        from appliance.models.formula.crop_reader import CropFormulaReader
        from appliance.models.formula.reader import UnifiedFormulaReader

        if self.has("formula"):
            return CropFormulaReader(self.crops)
        return UnifiedFormulaReader(lambda: self.unified)

    @property
    def crops(self) -> "CropModel":
        from appliance.models.formula.crop_model import CropModel

        return self._once("formula", CropModel)

    def warm_up(self) -> None:
        """Load what an ordinary page needs. With a reader, the large model waits for a formula."""
        if not self.reads_lines:
            self.unified.warm_up()
            return
        self.detector.warm_up()
        self.reader.read_images([np.zeros((self.reader.height, 8), np.uint8)])
        if self.table:
            self.table.warm_up()

    def _once(self, name: str, load: Callable[[Backend], Model]) -> Model:
        if name not in self._loaded:
            with self._lock:
                if name not in self._loaded:
                    self._loaded[name] = load(self.backend)
        model: Model = self._loaded[name]
        return model
