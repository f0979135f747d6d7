from eoslab.core import registry
from eoslab.models.decoder.positions.offset import Offset


@registry.positions("coupled")
class Coupled(Offset):
    """Each digit or word is counted within its own run, from a start that is drawn as `offset`'s is. With
    numbers written units first, digits of one significance share a position (Cho et al., 2024)."""

    def number(self, words: list[str]) -> list[int]:
        positions = []
        count = 0
        for word in words:
            count = count + 1 if word.isalnum() else 0
            positions.append(count)
        return positions
