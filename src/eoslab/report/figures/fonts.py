"""Finds an installed font for text that Matplotlib's own cannot draw, such as Chinese and Japanese."""

import warnings
from contextlib import suppress

import matplotlib
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from eoslab.core.progress import warn


def cover(text: str) -> None:
    """Have figures draw every character of `text`, or say once which font would."""

    def lacking(path: str, characters: set[str]) -> set[str]:
        font = FT2Font(path)
        return {character for character in characters if not font.get_char_index(ord(character))}

    families = ["DejaVu Sans"]
    missing = lacking(font_manager.findfont(families[0]), set(filter(str.isprintable, set(text))))
    for path in (
        sorted(font_manager.findSystemFonts(), key=lambda path: "Regular" not in path) if missing else ()
    ):
        with suppress(OSError, RuntimeError):  # a bitmap font, or a broken one
            if (left := lacking(path, missing)) != missing:
                font_manager.fontManager.addfont(path)
                families = [*families, FT2Font(path).family_name]
                missing = left
    matplotlib.rcParams["font.family"] = families
    if missing:
        warnings.filterwarnings("ignore", r"Glyph \d+ .*missing|Matplotlib currently does not support")
        warn(
            f"No installed font has {' '.join(sorted(missing)[:5])}, so figures show boxes. For Chinese, "
            "Japanese and Korean, install Noto Sans CJK (on Debian, fonts-noto-cjk), "
            "and run with --forcerun draw_figures."
        )
