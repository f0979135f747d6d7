"""Which columns hold the source and the target."""

import re
from collections.abc import Sequence

_SOURCE = "source src input in command commands question prompt original quelle x"
_TARGET = "target tgt trg output out action actions answer response reference ref translation ziel y"
_LANGUAGES = (
    "ar arabic cs czech da danish de deu ger german deutsch el greek en eng english englisch es spa spanish "
    "fi finnish fr fra french hi hindi hu hungarian it ita italian ja japanese ko korean nl dutch pl polish "
    "pt portuguese ro romanian ru rus russian sv swedish tr turkish uk ukrainian zh chinese"
)


def _named(cells: Sequence[str], names: str) -> list[int]:
    plain = (re.sub(r"[ _-]?(text|sentence)s?$", "", cell.strip(' "').lower()) for cell in cells)
    return [index for index, name in enumerate(plain) if name in names.split()]


def by_name(cells: Sequence[str], wanted: Sequence[int | str] | None) -> tuple[int, int] | None:
    """The two columns, if `cells` is a header that has the `wanted` names, or else the usual ones."""
    if wanted and any(isinstance(name, str) for name in wanted):
        names = [cell.strip(' "').lower() for cell in cells]
        if not all(isinstance(name, int) or name.lower() in names for name in wanted):
            return None
        source, target = (name - 1 if isinstance(name, int) else names.index(name.lower()) for name in wanted)
        return source, target
    sources, targets, languages = (_named(cells, names) for names in (_SOURCE, _TARGET, _LANGUAGES))
    if len(sources) == len(targets) == 1:
        return sources[0], targets[0]
    # "Deutsch, German" names one language twice, so it is a pair of words and not a header.
    if len(languages) == 2 and {cells[index].strip().lower() for index in languages} != {"deutsch", "german"}:
        return languages[0], languages[1]
    return None


def by_number(wanted: Sequence[int | str] | None) -> tuple[int, int] | None:
    source, target = wanted or (None, None)
    return (source - 1, target - 1) if isinstance(source, int) and isinstance(target, int) else None


def may_be_header(first: Sequence[str], others: Sequence[Sequence[str]]) -> bool:
    """Whether a pair reads like two names, one of which shares no word with the rest of its column."""

    def words(*texts: str) -> set[str]:
        return set(" ".join(texts).lower().split())

    names = all(re.fullmatch(r"[^\W\d][\w()#/-]*(?:[ .][\w()#/-]+){0,3}", cell.strip()) for cell in first)
    sides = zip(first, zip(*others, strict=True), strict=False)
    return names and any(not words(cell) & words(*column) for cell, column in sides)
