"""Prints the paths that a release build of the current folder reads, one to a line."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOTS = (Path("build.rs"), Path("src/lib.rs"), Path("src/main.rs"))

COMMENT = re.compile(r"^\s*//.*$", re.MULTILINE)
# rustfmt closes an item at the indentation at which it opened it.
TEST_ITEM = re.compile(
    r"^( *)#\[cfg\(test\)\]\n(?:\1#\[[^\n]*\n)*[^\n]*(?:;$|\{\n.*?^\1\};?$)",
    re.MULTILINE | re.DOTALL,
)
MODULE = re.compile(
    r'^(?:#\[path = "([^"]+)"\]\n)?(?:pub(?:\([^)]+\))? )?mod (\w+);', re.MULTILINE
)
INCLUDE = re.compile(r'\binclude(?:_str|_bytes)?!\(\s*(?:"([^"]+)")?')
EMBEDDED_FOLDER = re.compile(r'#\[folder = "([^"]+)"\]')
MIGRATIONS = re.compile(r'\bmigrate!\(\s*(?:"([^"]+)")?')


def module_file(parent: Path, name: str) -> Path:
    owns_its_folder = parent in ROOTS or parent.name == "mod.rs"
    folder = parent.parent if owns_its_folder else parent.with_suffix("")
    single_file = folder / f"{name}.rs"
    return single_file if single_file.exists() else folder / name / "mod.rs"


def inputs(source: Path) -> Iterator[Path]:
    """Yields the source file, and all that it brings in outside its tests."""
    yield source
    code = TEST_ITEM.sub("", COMMENT.sub("", source.read_text()))
    for path in INCLUDE.findall(code):
        if not path:
            sys.exit(f"{source} includes a computed path, which cannot be checked")
        yield source.parent / path
    for folder in EMBEDDED_FOLDER.findall(code):
        yield Path(folder)
    for folder in MIGRATIONS.findall(code):
        yield Path(folder or "migrations")
    for path, name in MODULE.findall(code):
        yield from inputs(source.parent / path if path else module_file(source, name))


if __name__ == "__main__":
    found = {os.path.normpath(path) for root in ROOTS for path in inputs(root)}
    print("\n".join(sorted(found)))
