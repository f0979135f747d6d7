"""The paper's three experiments, in the order of their sections in the config and the report."""

from eoslab.core import registry
from eoslab.papers.newman.dyck import Dyck
from eoslab.papers.newman.scan import Scan
from eoslab.papers.newman.translation import Translation

registry.experiment("dyck", title="Dyck", setting="m={}", axis="depth m", decodes=False)(Dyck)
registry.experiment("scan", title="SCAN")(Scan)
registry.experiment("translation", title="Translation")(Translation)
