#!/usr/bin/env python3
"""Checks the links of every tracked Markdown file, as GitHub resolves them.

It fails if a relative link or an anchor leads nowhere, or if docs/README.md does not
link to some page under docs/. Links to other sites are not followed.
dev/lint-helpers runs it, in the environment that has markdown-it-py.
"""

import posixpath
import re
import subprocess
import sys
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.parser_inline import RuleFuncInlineType
from markdown_it.rules_inline import StateInline, html_inline, image, link
from markdown_it.token import Token

ROOT = Path(__file__).resolve().parent.parent
INDEX = "docs/README.md"
# GitHub drops a link with a scheme that it does not know, so any other is an error.
EXTERNAL_SCHEMES = {"http", "https", "mailto"}
LINE_ANCHOR = re.compile(r"L\d+(C\d+)?(-L\d+(C\d+)?)?")


@dataclass
class Page:
    links: list[tuple[int, str]] = field(default_factory=list)
    anchors: set[str] = field(default_factory=set)


class HtmlReader(HTMLParser):
    """Adds the links and anchors of raw HTML, which begins on `line`, to a page."""

    def __init__(self, page: Page, line: int) -> None:
        super().__init__()
        self.page = page
        self.line = line

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        for name, value in attrs:
            if value and name in ("href", "src"):
                self.page.links.append((self.line + self.getpos()[0] - 1, value))
            elif value and (name == "id" or (tag, name) == ("a", "name")):
                self.page.anchors.add(value)


def noting_lines(rule: RuleFuncInlineType) -> RuleFuncInlineType:
    """The parser gives lines only to blocks. This notes a token's line within one."""

    def noting(state: StateInline, silent: bool) -> bool:
        start, first = state.pos, len(state.tokens)
        matched = rule(state, silent)
        for token in state.tokens[first:]:
            token.meta.setdefault("line", state.src.count("\n", 0, start))
        return matched

    return noting


def markdown_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    for rule in (link, image, html_inline):
        parser.inline.ruler.at(rule.__name__, noting_lines(rule))
    return parser


def anchor_of(heading: Token, taken: set[str]) -> str:
    """GitHub keeps letters, digits, `-` and `_`, and numbers a repeated anchor."""
    parts = heading.children or []
    text = "".join(p.content for p in parts if p.type in ("text", "code_inline"))
    stem = "".join(
        char
        for char in text.lower().replace(" ", "-")
        if char in "-_" or char.isalnum() or unicodedata.category(char)[0] == "M"
    )
    anchor, repeats = stem, 0
    while anchor in taken:
        repeats += 1
        anchor = f"{stem}-{repeats}"
    return anchor


def read_page(parser: MarkdownIt, path: str) -> Page:
    page = Page()
    blocks = parser.parse((ROOT / path).read_text(encoding="utf-8"))
    for position, block in enumerate(blocks):
        if block.type == "heading_open":
            page.anchors.add(anchor_of(blocks[position + 1], page.anchors))
        if block.map is None:
            continue
        for token in [block, *(block.children or [])]:
            line = block.map[0] + 1 + token.meta.get("line", 0)
            if token.type == "link_open":
                page.links.append((line, str(token.attrs["href"])))
            elif token.type == "image":
                page.links.append((line, str(token.attrs["src"])))
            elif token.type in ("html_block", "html_inline"):
                HtmlReader(page, line).feed(token.content)
    return page


def tracked_files() -> set[str]:
    """GitHub has only what git tracks, so a link to any other file is broken there."""
    listing = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True)
    return {path for path in listing.split("\0") if (ROOT / path).is_file()}


def target_of(source: str, path: str) -> str:
    """A path that begins with `/` starts at the root of the repository."""
    if not path:
        return source
    joined = posixpath.join(posixpath.dirname(source), unquote(path))
    return posixpath.normpath(joined.lstrip("/"))


def has_anchor(target: str, anchor: str, pages: dict[str, Page]) -> bool:
    # GitHub shows a folder's README below the list of its files.
    readme = posixpath.normpath(f"{target}/README.md")
    if page := pages.get(target) or pages.get(readme):
        return anchor in page.anchors or anchor.lower() in page.anchors
    return (ROOT / target).is_file() and LINE_ANCHOR.fullmatch(anchor) is not None


def find_faults(files: set[str]) -> Iterator[str]:
    parser = markdown_parser()
    pages = {p: read_page(parser, p) for p in sorted(files) if p.endswith(".md")}
    paths = files | {folder.as_posix() for p in files for folder in Path(p).parents}
    indexed = {INDEX}

    for source, page in pages.items():
        for line, href in page.links:
            url = urlsplit(href)
            if url.scheme in EXTERNAL_SCHEMES or href.startswith("//"):
                continue
            place = f"{source}:{line}: {unquote(href)}"
            target, anchor = target_of(source, url.path), unquote(url.fragment)
            if url.scheme:
                yield f"{place}: unknown scheme"
            elif target not in paths:
                yield f"{place}: git tracks no {target}"
            elif anchor and not has_anchor(target, anchor, pages):
                yield f"{place}: {target} has no such anchor"
            if source == INDEX:
                indexed.add(target)

    for path in pages:
        if path.startswith("docs/") and path not in indexed:
            yield f"{path}:1: {INDEX} does not link to this page"


def main() -> int:
    faults = list(find_faults(tracked_files()))
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
