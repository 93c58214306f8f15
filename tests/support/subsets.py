"""Compares JSON from two releases, of which the later may only add."""


def losses(old, new, place=""):
    """What `old` says that `new` does not."""
    if isinstance(old, dict) and isinstance(new, dict):
        pairs = [(key, value, new.get(key, "nothing")) for key, value in old.items()]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        pairs = zip(range(len(old)), old, new, strict=True)
    else:
        return [] if old == new else [f"{place}: {old!r} has become {new!r}"]
    return [loss for key, was, now in pairs for loss in losses(was, now, f"{place}/{key}")]
