"""Importing this registers every shipped part. None of them imports torch until it is used."""

# ruff: noqa: F401
from eoslab.parts import conditions, metrics, stops
from eoslab.parts.models import opennmt, pretrained, rnn, transformers
from eoslab.parts.tasks import addition, copy, lookup, pcfg, reverse, scan, synthetic
