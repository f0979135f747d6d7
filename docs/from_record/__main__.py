"""Fills the docs' marked blocks from `results/published`, so that none of its figures is typed by hand."""

import re

import cures
import further_blocks
import paper_blocks
import stopping_blocks
import suite_blocks
from record import RESULTS, ROOT, SUITES

from eoslab.suites import ranking

BLOCK = re.compile(r"(<!-- from the record: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
BLOCKS = {
    block.__name__: block
    for module in (paper_blocks, further_blocks, stopping_blocks, suite_blocks)
    for block in module.BLOCKS
}
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]


def filled(text: str) -> str:
    return BLOCK.sub(lambda found: f"{found[1]}\n{BLOCKS[found[2]]()}\n\n{found[3]}", text)


if __name__ == "__main__":
    for suite in SUITES:
        ranking.write_scores(RESULTS, suite, list(suite.models), suite.record_file)
    for page in PAGES:
        page.write_text(filled(page.read_text("utf-8")), "utf-8")
    cures.draw(ROOT / "docs/cure.png")
