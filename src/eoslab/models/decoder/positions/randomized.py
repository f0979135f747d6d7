import numpy as np

from eoslab.core import registry
from eoslab.core.errors import EoslabError
from eoslab.core.specs.numbers import Width
from eoslab.models.decoder.positions.sinusoidal import Sinusoidal


@registry.positions("randomized")
class Randomized(Sinusoidal):
    """Waves at positions that are drawn from `max_position`, and sorted (Ruoss et al., 2023). Every example
    draws `drawn_positions` and uses the first of them, so that the gaps do not betray its length."""

    def __init__(self, hidden: int, max_position: Width = 2048, drawn_positions: Width = 512) -> None:
        super().__init__(hidden)
        if drawn_positions > max_position:
            raise EoslabError(f"drawn_positions ({drawn_positions}) is over max_position ({max_position}).")
        self.max_position = max_position
        self.places = drawn_positions

    def spread(self, rng: np.random.Generator, count: int | None) -> np.ndarray:
        return np.sort(rng.choice(self.max_position, self.places, replace=False, shuffle=False))
