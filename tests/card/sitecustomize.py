"""With this folder on PYTHONPATH, a job that asks for a card gets the stand-in."""

import sys

if "eoslab.job" in sys.orig_argv and "cuda" in sys.orig_argv:
    from stand_in_card import StandInCard

    StandInCard().__enter__()
