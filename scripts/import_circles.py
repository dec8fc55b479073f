#!/usr/bin/env python3
"""Fails if source files import each other in a circle. A module and its own children may."""

import graphlib
import re
import sys
from pathlib import Path

# The names from the crate's root to a module. The root itself has none.
Module = tuple[str, ...]

USE = re.compile(r"^\s*(?:pub\S* )?use ([^;]+);", re.MULTILINE)
PATH_IN_CODE = re.compile(r"\b[a-z_]+(?:::\w+)+")
TEST_MODULE = re.compile(r"#\[cfg\(test\)\]\s*(?:pub\S* )?mod \w+ \{")
COMMENT = re.compile(r"^\s*//.*$", re.MULTILINE)
MAX_REEXPORTS = 8


def expand(tree: str) -> list[str]:
    """Turns `a::{b, c::{d}}` into `a::b` and `a::c::d`."""
    prefix, brace, rest = tree.strip().partition("{")
    if not brace:
        return [prefix] if prefix else []
    paths: list[str] = []
    depth = 0
    item = ""
    for letter in rest[:-1] + ",":
        if letter == "," and depth == 0:
            paths += [prefix + path for path in expand(item)]
            item = ""
        else:
            depth += {"{": 1, "}": -1}.get(letter, 0)
            item += letter
    return paths


class Crate:
    def __init__(self, folder: Path) -> None:
        # For each module: the path behind each name that it imports, and the paths in its code.
        self.imports: dict[Module, dict[str, list[str]]] = {}
        self.paths_in_code: dict[Module, list[list[str]]] = {}
        for file in folder.rglob("*.rs"):
            parts = file.relative_to(folder).with_suffix("").parts
            module = parts[:-1] if parts[-1] in ("mod", "lib", "main") else parts
            self.read(module, COMMENT.sub("", TEST_MODULE.split(file.read_text())[0]))
        # An inline module, such as the gate's `rules`, has no file.
        for parent in {module[:-1] for module in self.imports} - set(self.imports):
            self.read(parent, "")

    def read(self, module: Module, code: str) -> None:
        self.imports[module] = {}
        for tree in USE.findall(code):
            for item in expand(tree):
                written, _, alias = item.partition(" as ")
                path = written.removesuffix("::self").split("::")
                self.imports[module][alias or path[-1]] = path
        self.paths_in_code[module] = [path.split("::") for path in PATH_IN_CODE.findall(USE.sub("", code))]

    def resolve(self, module: Module, path: list[str], depth: int = 0) -> Module:
        """The module that defines what `path` names. For another crate's name it gives `module` itself."""
        for position, name in enumerate(path):
            imported = self.imports[module].get(name)
            if name == "crate":
                module = ()
            elif name == "super":
                module = module[:-1]
            elif (*module, name) in self.imports:
                module = (*module, name)
            elif imported and depth < MAX_REEXPORTS:
                return self.resolve(module, imported + path[position + 1 :], depth + 1)
            else:
                break
        return module

    def used_by(self, module: Module) -> set[Module]:
        """The modules that `module` uses, other than its own ancestors and descendants."""
        paths = [*self.imports[module].values(), *self.paths_in_code[module]]
        used = {self.resolve(module, path) for path in paths}
        return {other for other in used if other[: len(module)] != module[: len(other)]}


def main() -> None:
    for folder in sorted(Path(__file__).parent.parent.glob("crates/*/src")):
        crate = Crate(folder)
        graph = {module: crate.used_by(module) for module in crate.imports}
        try:
            graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError as error:
            circle = " <- ".join("::".join(module) for module in error.args[1])
            sys.exit(f"{folder.parent.name} has a circle of imports: {circle}")


if __name__ == "__main__":
    main()
