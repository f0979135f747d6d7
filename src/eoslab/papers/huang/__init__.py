"""Huang et al. (2024), A Formal Framework for Understanding Length Generalization in Transformers."""
