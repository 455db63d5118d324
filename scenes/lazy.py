"""Public names that load on first use, so that a command pays only for what it calls."""

import ast
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

TORCH_EXTRA = ("torch", "safetensors", "captum", "sklearn")


def missing_extra(error: ModuleNotFoundError) -> str | None:
    """How to get the module, if the extra `torch` brings it."""
    name = (error.name or "").partition(".")[0]
    return f"this needs {name}. Run: pip install 'echolith[torch]'" if name in TORCH_EXTRA else None


def export_lazily(package: str, init_file: str) -> tuple[Callable[[str], object], list[str]]:
    """Return `__getattr__` and `__all__` for the relative imports written in `init_file`."""
    homes = {
        alias.name: node.module
        for node in ast.walk(ast.parse(Path(init_file).read_bytes()))
        if isinstance(node, ast.ImportFrom) and node.level == 1 and node.module != "lazy"
        for alias in node.names
    }

    def find(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        try:
            return getattr(import_module(f".{homes[name]}", package), name)
        except ModuleNotFoundError as error:
            if remedy := missing_extra(error):
                error.add_note(f"{package}.{name}: {remedy}")
            raise

    return find, sorted(homes)
