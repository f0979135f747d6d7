"""The words that a model knows."""

from collections.abc import Callable, Iterable

from eoslab.core.specs.data import Corpus
from eoslab.core.vocabulary import Vocabularies, Vocabulary
from eoslab.data.examples import Example
from eoslab.models.pretrained import hub


def vocabularies_of(corpus: Corpus, training: Callable[[], Iterable[Example]], size: int) -> Vocabularies:
    """A pretrained model's own, or else the `size` commonest of each side."""
    if own := corpus.target_tokenizer.hub:
        vocabulary = Vocabulary(list(hub.words(own)))
        return Vocabularies(vocabulary, vocabulary)
    return Vocabularies(
        Vocabulary.count((example.source.split() for example in training()), size),
        Vocabulary.count((example.target.split() for example in training()), size),
    )
