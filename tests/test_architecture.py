"""Imports go down the floors only, and starting up loads nothing heavy."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import entlink

ROOT = Path(entlink.__file__).parent
FLOORS = [
    "errors highlighting kernels",
    "results cache progress files",
    "parallel",
    "text models",
    "sources formats",
    "kb",
    "linking",
    "concepts expansion neural",
    "methods",
    "options",
    "linker",
    "building evaluation",
    "__init__",
    "server integrations",
    "cli",
    "__main__",
]
FLOOR = {name: number for number, names in enumerate(FLOORS) for name in names.split()}


def imported(path):
    """The packages and top-level modules of entlink that a file imports, anywhere in it."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import | ast.ImportFrom) else []
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            names = [f"{node.module}.{name}" for name in names]
        for top, second, *_ in (f"{name}.".split(".") for name in names):
            if top == "entlink":
                yield second if second in FLOOR else "__init__"


def test_imports_go_down_only():
    owners = {path: path.relative_to(ROOT).parts[0].removesuffix(".py") for path in ROOT.rglob("*.py")}
    assert set(owners.values()) <= FLOOR.keys()
    upward = {
        f"{path.relative_to(ROOT)} imports {target}"
        for path, owner in owners.items()
        for target in imported(path)
        if target != owner and FLOOR[target] >= FLOOR[owner]
    }
    assert not upward


@pytest.mark.parametrize(
    ("code", "allowed"),
    [
        ("import entlink", set()),
        ("from entlink import cli; cli.run(['--help'])", {"typer", "click"}),
    ],
)
def test_starting_loads_nothing_heavy(code, allowed):
    first = "import typer" if allowed else "pass"
    script = (
        f"import sys; {first}; before = set(sys.modules); {code}; print(); print(*set(sys.modules) - before)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    loaded = {name.partition(".")[0] for name in done.stdout.splitlines()[-1].split()}
    assert loaded - sys.stdlib_module_names - allowed == {"entlink"}
