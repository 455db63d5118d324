"""The commands and files that the tutorials show, in the order in which a reader meets them."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
TUTORIALS = ("tutorials/antenna.md", "tutorials/site.md", "tutorials/inversion.md", "gprmax.md")


def follow(page: str) -> Iterator[list[str]]:
    """Yield each `echolith` command's arguments. A block that opens with `# NAME` is saved as that file."""
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.M | re.S):
        if language == "sh":
            for words in filter(None, (shlex.split(line, comments=True) for line in block.splitlines())):
                assert words[0] == "echolith", f"{page}: {words[0]} would go untested"
                yield words[1:]
        elif named := re.match(r"# (\w+\.\w+)\n", block):
            Path(named[1]).write_text(block[named.end() :], "utf-8")
