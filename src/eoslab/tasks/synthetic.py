"""A small German-English grammar, so that the translation experiment runs offline. Its numbers are synthetic.

German keeps its verb second or last, puts time before object and place, and marks case:

    Heute hat der alte Hund eine Lampe gefunden, weil das Kind im Garten schläft.
    The old dog has found a lamp today because the child sleeps in the garden.
"""

import random

import numpy as np

from eoslab.core import registry

SIZE = 30_000
SHORTEST, LONGEST = 3, 30  # English tokens, less the full stop


def _words(text: str) -> list[list[str]]:
    return [[word.replace("_", " ") for word in entry.split()] for entry in text.split(",")]


_AGENTS = _words(
    "m Hund dog, m Mann man, m Lehrer teacher, m Vogel bird, m Koch cook, m Arzt doctor, f Frau woman, "
    "f Katze cat, f Maus mouse, f Königin queen, f Ziege goat, n Kind child, n Pferd horse, n Mädchen girl"
)
_THINGS = _words(
    "m Ball ball, m Tisch table, m Brief letter, m Schlüssel key, f Lampe lamp, f Tasche bag, "
    "f Blume flower, f Karte map, n Buch book, n Boot boat, n Bild picture, n Fenster window"
)
_ADJECTIVES = _words("klein small, groß big, jung young, schön pretty, rot red, ruhig quiet, seltsam strange")
_TRANSITIVE = _words(
    "sieht gesehen sees seen, findet gefunden finds found, kauft gekauft buys bought, "
    "malt gemalt paints painted, trägt getragen carries carried, versteckt versteckt hides hidden"
)
_INTRANSITIVE = _words(
    "schläft geschlafen sleeps slept, singt gesungen sings sung, wartet gewartet waits waited, "
    "lacht gelacht laughs laughed, spielt gespielt plays played"
)
_TIMES = _words("heute today, wieder again, am_Abend in_the_evening, in_der_Nacht at_night")
_PLACES = _words("hier here, im_Garten in_the_garden, am_Fluss by_the_river, in_der_Küche in_the_kitchen")
_LINKS = _words("weil because, obwohl although, während while, wenn when, und and, aber but")
# By gender, for a subject and an object: the definite article, the indefinite, and the adjective's endings.
_DECLENSION = {
    "m": (("der", "ein", "e", "er"), ("den", "einen", "en", "en")),
    "f": (("die", "eine", "e", "e"),) * 2,
    "n": (("das", "ein", "e", "es"),) * 2,
}


def _noun_phrase(rng: random.Random, is_object: bool) -> tuple[str, str]:
    gender, noun, english = rng.choice(_AGENTS + _THINGS if is_object else _AGENTS)
    forms = _DECLENSION[gender][1 if is_object else 0]
    indefinite = rng.random() < 0.4
    if rng.random() < 0.35:
        stem, adjective = rng.choice(_ADJECTIVES)
        noun = f"{stem}{forms[3 if indefinite else 2]} {noun}"
        english = f"{adjective} {english}"
    return f"{forms[1 if indefinite else 0]} {noun}", f"{'a' if indefinite else 'the'} {english}"


def _clause(rng: random.Random, verb_last: bool) -> tuple[list[str], list[str]]:
    def sometimes(options: list[list[str]]) -> list[str]:
        return rng.choice(options) if rng.random() < 0.25 else ["", ""]

    transitive = rng.random() < 0.5
    subject = _noun_phrase(rng, is_object=False)
    thing = _noun_phrase(rng, is_object=True) if transitive else ("", "")
    time = sometimes(_TIMES)
    place = sometimes(_PLACES)
    present, participle, english_present, english_participle = rng.choice(
        _TRANSITIVE if transitive else _INTRANSITIVE
    )
    finite, last, verb = (
        ("hat", participle, f"has {english_participle}")
        if rng.random() < 0.35
        else (present, "", english_present)
    )
    if verb_last:
        german = [subject[0], time[0], thing[0], place[0], last, finite]
    elif time[0] and rng.random() < 0.5:
        german = [time[0], finite, subject[0], thing[0], place[0], last]
    else:
        german = [subject[0], finite, time[0], thing[0], place[0], last]
    return german, [subject[1], verb, thing[1], place[1], time[1]]


def _sentence(words: list[str]) -> str:
    text = " ".join(filter(None, words)).replace(" ,", ",")
    return f"{text[0].upper()}{text[1:]}."


@registry.task("synthetic", title="synthetic German-English", lengths=(SHORTEST, LONGEST), distinct=True)
def pairs(unused: np.random.Generator | None = None) -> list[tuple[str, str]]:
    """`SIZE` distinct pairs of one to three clauses, always the same."""
    rng = random.Random(0)
    found: dict[str, str] = {}
    while len(found) < SIZE:
        german, english = _clause(rng, verb_last=False)
        for _ in range(rng.choice((0, 0, 1, 1, 2))):
            link, english_link = rng.choice(_LINKS)
            more = _clause(rng, verb_last=link not in ("und", "aber"))
            german += ["" if link == "und" else ",", link, *more[0]]
            english += [english_link, *more[1]]
        if len(" ".join(english).split()) <= LONGEST:
            found[_sentence(german)] = _sentence(english)
    return list(found.items())
