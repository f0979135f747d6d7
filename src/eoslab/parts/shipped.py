"""Importing this registers every shipped part. None of them imports torch until it is used."""

from eoslab.parts import conditions, metrics, stops
from eoslab.parts.models import opennmt, rnn
from eoslab.parts.tasks import scan, synthetic

__all__ = ["conditions", "metrics", "opennmt", "rnn", "scan", "stops", "synthetic"]
