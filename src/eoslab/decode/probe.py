"""The `probe` stop rule's classifier: has the decoder, in this state, said everything?"""

import numpy as np

from eoslab.data.examples import Example
from eoslab.decode.states import trace
from eoslab.decode.trained import Trained
from eoslab.files import Arrays

_EXAMPLES = 3000


def fit_probe(trained: Trained, training: list[Example]) -> Arrays:
    """A logistic regression on the frozen states along a sample of the training targets."""
    from sklearn.linear_model import LogisticRegression  # slow to import, and the rule is optional

    rows = np.random.default_rng(trained.spec.seed).permutation(len(training))[:_EXAMPLES]
    sources = trained.encode([training[row].source.split() for row in rows])
    traces = trace(
        trained.model, sources, [trained.target.encode(training[row].target.split()) for row in rows]
    )
    states = np.concatenate([one.states for one in traces])
    complete = np.concatenate([np.arange(len(one.states)) == len(one.states) - 1 for one in traces])
    probe = LogisticRegression(max_iter=1000).fit(states, complete)
    return {"weight": probe.coef_[0].astype(np.float32), "bias": probe.intercept_.astype(np.float32)}
