"""Which examples share a batch. It depends on the seed and the epoch alone, never on the condition."""

import numpy as np

from eoslab.core.specs.training import Training

_POOL_BATCHES = 32
_SORTED_BATCHES = 100


def epoch_batches(sizes: np.ndarray, training: Training, seed: int, epoch: int) -> list[np.ndarray]:
    """Every example once. `sizes` gives the tokens that each takes up in a padded batch."""
    rng = np.random.default_rng([seed, epoch, *b"order"])
    order = rng.permutation(len(sizes))
    if training.batch_unit == "examples":
        if training.like_length:
            pools = np.arange(len(order)) // (_SORTED_BATCHES * training.batch_size)
            order = order[np.lexsort((sizes[order], pools))]
        batches = np.split(order, range(training.batch_size, len(order), training.batch_size))
        return [batches[n] for n in rng.permutation(len(batches))] if training.like_length else batches
    # Token batches hold examples of like size, as OpenNMT's do, so that little of them is padding.
    pool = max(8192, _POOL_BATCHES * training.batch_size // int(sizes.mean()))
    batches = []
    for examples in np.split(order, range(pool, len(order), pool)):
        examples = examples[np.argsort(sizes[examples], kind="stable")]
        first = 0
        for end, size in enumerate(sizes[examples].tolist()):
            if end > first and (end - first + 1) * size > training.batch_size:
                batches.append(examples[first:end])
                first = end
        batches.append(examples[first:])
    return [batches[number] for number in rng.permutation(len(batches))]
