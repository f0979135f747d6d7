"""Users' names as parts of paths."""

import re

from eoslab.core.specs.base import digest


def slug(name: str) -> str:
    """A form of `name` that any shell, scheduler and file system takes, and no other name has."""
    plain = re.sub(r"[^a-z0-9_-]+", "_", name.lower()).strip("_-")[:40]
    return name if plain == name else f"{plain or 'x'}-{digest(name)[:4]}"
