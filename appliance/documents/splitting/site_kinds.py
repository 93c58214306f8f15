"""A site's own kinds: its templates, and those of its profiles that Pagebox does not ship."""

import re
from dataclasses import dataclass
from typing import Self

from appliance.document import Page
from appliance.documents.splitting.cues import fold_words
from appliance.documents.splitting.outline import list_entries
from appliance.fields.catalogue import find_profile
from appliance.fields.profile import Profile, Rule
from appliance.profile_files import SHIPPED_FOLDER, list_profiles

_FOUND = 0.66  # the share of a profile's required fields whose labels a page of its kind shows
_TITLE_LINES = 20  # from the top


@dataclass(frozen=True)
class SiteKinds:
    profiles: dict[str, Profile]
    common: frozenset[str]  # the shipped profiles' labels, which tell of no site's kind

    @classmethod
    def find(cls) -> Self:
        shipped = {path.stem for path in SHIPPED_FOLDER.glob("*.toml")}
        own = {path.stem for path in list_profiles()} - shipped
        rules = (rule for name in shipped if own for rule in find_profile(name).fields.values())
        common = frozenset(label for rule in rules for label in _spell_labels(rule))
        return cls({name: find_profile(name) for name in sorted(own)}, common)

    def name(self, page: Page) -> str | None:
        """The kind of which this is a first page."""
        if page.template or not self.profiles:
            return page.template
        lines = [entry.text for entry in list_entries(page)]
        spelt = list(map(_spell, lines))
        scores = {name: self._match(own, lines, spelt) for name, own in self.profiles.items()}
        best = max(scores, key=lambda name: scores[name])
        return best if scores[best] else None

    def _match(self, profile: Profile, lines: list[str], spelt: list[str]) -> int:
        """The more evidence, the higher; 0 if there is too little."""
        if profile.titles:
            titles = tuple(map(_spell, profile.titles))
            titled = any(line.startswith(titles) for line in spelt[:_TITLE_LINES])
            return titled * (1 + len(profile.fields))
        text = "".join(spelt).replace("  ", " ")
        shown, telling = set(), 0
        for name, rule in profile.fields.items():
            labels = {label for label in _spell_labels(rule) if label in text}
            captured = any(re.search(pattern, line) for pattern in rule.patterns for line in lines)
            if labels or captured:
                shown.add(name)
                telling += bool(labels - self.common) or (captured and not profile.extends)
        needed = [name for name in profile.required_fields if name in profile.fields]
        needed = [name for name in needed if _spell_labels(profile.fields[name])]
        enough = len(shown.intersection(needed)) >= _FOUND * len(needed)
        # One label of its own is no proof where the rest are any invoice's.
        own = sum(bool(set(_spell_labels(profile.fields[name])) - self.common) for name in needed)
        return len(shown) if enough and telling >= max(1, _FOUND * own) else 0


def name_profile(kind: str) -> str | None:
    """The profile that reads documents of this kind, if there is one."""
    known = {path.stem for path in list_profiles()}
    return kind if kind in known else "invoice" if kind == "credit_note" else None


def _spell(text: str) -> str:
    return f" {' '.join(fold_words(text))} "


def _spell_labels(rule: Rule) -> list[str]:
    return list(map(_spell, (*rule.labels, *rule.weak_labels, *rule.shared_labels)))
