"""Restyles Snakemake's rule graph for the docs, without `all`, which everything leads to: `make graph`."""

import re
import sys

graph = sys.stdin.read()
names = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
edges = sorted((names[before], names[after]) for before, after in re.findall(r"(\d+) -> (\d+)", graph))
print("digraph { ranksep=0.3")
print('node [shape=box, style=rounded, fontname=sans, fontsize=11]; edge [color="#777777"]')
print(*(f"{before} -> {after}" for before, after in edges if after != "all"), "}", sep="\n")
