"""The parts between which EOS is compared. Each role goes to the first part that has its trait."""

from eoslab.core import registry


def with_eos() -> str:
    return next(one.name for one in registry.conditions.parts.values() if one.eos)


def without_eos() -> str:
    return next(one.name for one in registry.conditions.parts.values() if not one.eos)


def own_stop() -> str:
    return next(one.name for one in registry.stops.parts.values() if one.needs_eos)


def oracle() -> str:
    return next(one.name for one in registry.stops.parts.values() if one.oracle)


def watching_stop(learns_eos: bool) -> str:
    """The one under which a validation curve is scored."""
    return own_stop() if learns_eos else oracle()


def predicted_stop() -> str:
    return next(one.name for one in registry.stops.parts.values() if one.length_model)
