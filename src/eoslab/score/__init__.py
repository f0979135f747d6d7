"""From outputs, or a language model's weights, to metrics."""
