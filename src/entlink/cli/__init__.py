"""The ``entlink`` command. Each module here that defines ``register(app, train)`` adds its subcommands.

Every module is imported at start-up, so each keeps its heavy imports inside its functions.
"""

import gc
import io
import os
import pkgutil
import sys
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from importlib import import_module
from types import ModuleType
from typing import Annotated, NoReturn

import typer

from entlink import progress
from entlink.errors import EntlinkError

_ORDER = ("link", "concepts", "expand", "build", "show", "export", "eval", "serve", "train_ranker")


def modules() -> list[ModuleType]:
    """This package's modules, in the order in which the help lists their commands."""
    found = [module.name for module in pkgutil.iter_modules(__path__)]
    names = dict.fromkeys([*(name for name in _ORDER if name in found), *found])
    return [import_module(f"{__name__}.{name}") for name in names]


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"entlink {version('entlink')}")
        raise typer.Exit


def _entlink(
    context: typer.Context,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")] = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Link names in text to a knowledge base, find their concepts, and expand short text.

    Try: entlink link "Jordan scored 63 points against the Celtics."
    """
    context.with_resource(progress.reporting(not quiet))
    _help_if_bare(context)


def _help_if_bare(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())


def make_app() -> typer.Typer:
    """The command with all its subcommands."""
    settings = {"help_option_names": ["-h", "--help"], "max_content_width": 110}
    app = typer.Typer(add_completion=False, rich_markup_mode=None, context_settings=settings)
    train = typer.Typer(rich_markup_mode=None, help="Fit one of a knowledge base's models again.")
    app.callback(invoke_without_command=True)(_entlink)
    train.callback(invoke_without_command=True)(_help_if_bare)
    for module in modules():
        if hasattr(module, "register"):
            module.register(app, train)
    app.add_typer(train, name="train")
    return app


def run(arguments: Sequence[str]) -> int:
    """Run the command and give its exit status. A user's mistake is a line or two on stderr, and 2."""
    command = typer.main.get_command(make_app())
    try:
        with command.make_context("entlink", list(arguments)) as context:
            command.invoke(context)
        sys.stdout.flush()
    except typer.Exit as stop:
        return stop.exit_code
    except typer.TyperException as error:
        path = getattr(getattr(error, "ctx", None), "command_path", "entlink")
        hint = "Put a text in quotes. " if "extra argument" in error.format_message() else ""
        return _fail(f"{error.format_message()}\n{hint}See: {path} --help")
    except BrokenPipeError:  # the reader, such as head, has had enough
        return 0
    except EntlinkError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error}. Check the path, its permissions and the free space.")
    except (MemoryError, BrokenExecutor):
        return _fail("Memory ran out, or a worker was killed. Try fewer jobs with -j.", 1)
    except (KeyboardInterrupt, typer.Abort):
        return 130
    return 0


def _fail(message: str, status: int = 2) -> int:
    shown = "".join(char if char.isprintable() or char == "\n" else ascii(char)[1:-1] for char in message)
    print(f"entlink: {shown}", file=sys.stderr)
    return status


def main() -> NoReturn:
    """The entry point. Arguments and output are UTF-8, whatever the locale."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    gc.set_threshold(100_000)  # imports and results make many objects, and hardly any cycles
    status = run(sys.argv[1:])
    gc.freeze()  # or Python would search them all for cycles as it exits
    try:
        sys.stdout.flush()
    except OSError:  # or Python would complain of the same failure again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)
