"""What a site knows that the box does not: its suppliers, and the layouts learnt there."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from appliance.configuration import Configuration
from appliance.document import DOUBTED_CONFIDENCE, Summary, VerdictReason
from appliance.documents.suppliers.layout_store import Approval, LayoutStore
from appliance.documents.suppliers.learning import learn_layout, recall_layout
from appliance.documents.suppliers.listing import read_suppliers
from appliance.documents.suppliers.matching import (
    LISTED,
    SupplierIndex,
    find_name_field,
    index_suppliers,
    is_longer,
    is_read_from,
)
from appliance.fields.extraction import Found, read_fields
from appliance.fields.profile import Profile
from appliance.fields.text import DocumentText
from appliance.options import Options


@dataclass(frozen=True)
class Site:
    """A site's supplier list and learnt layouts. Both follow their files as these change."""

    supplier_file: Path | None = None
    layouts: LayoutStore | None = None

    @classmethod
    def open(cls, configuration: Configuration) -> Self:
        listed, learning = configuration.paths.suppliers, configuration.review.learn_layouts
        layouts = LayoutStore(configuration.layouts_folder) if learning else None
        return cls(Path(listed) if listed else None, layouts)

    def open_suppliers(self) -> SupplierIndex | None:
        return index_suppliers(read_suppliers(self.supplier_file)) if self.supplier_file else None

    def read_fields(self, text: DocumentText, profile: Profile, options: Options) -> Found:
        """Extract the fields with the help of the learnt layouts and the supplier list.

        A listed name may be a bank's or a carrier's, so it never displaces a sure one.
        """
        party, hints = find_name_field(profile), []
        if party and self.layouts:
            known = [one for one in self.layouts.list_all() if one.profile == options.fields]
            hints = list(recall_layout(known, profile, text))
        fields, items = read_fields(text, profile, options, hints)
        if not (party and (suppliers := self.open_suppliers())):
            return fields, items
        listed, named = suppliers.suggest(text, fields, party), fields.get(party)
        if named and named.confidence > DOUBTED_CONFIDENCE:
            same = [h for h in listed if h.passage and is_read_from(named, h.passage)]
            if len(same) == 1 and not is_longer(named, same[0].value):
                named.confirm(same[0].value)
                named.why = named.why + [LISTED] * options.explain
            if named.status == "ok":
                return fields, items
        return read_fields(text, profile, options, hints + listed) if listed else (fields, items)

    def settle_supplier(self, summary: Summary, profile: Profile) -> Iterator[VerdictReason]:
        if (party := find_name_field(profile)) and (suppliers := self.open_suppliers()):
            yield from suppliers.settle(summary, party)

    def learn(self, approval: Approval) -> None:
        if self.layouts:
            learn_layout(self.layouts, approval)
