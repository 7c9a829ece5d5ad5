"""The mistakes that a user can make. Each message names the cause and the cure."""

import importlib.util


class EntlinkError(Exception):
    """Base of every error that entlink raises on purpose. The command prints it and exits with 2."""


class InputError(EntlinkError, ValueError):
    """A text, file or option that cannot be used as given."""


class KnowledgeBaseError(EntlinkError):
    """A knowledge base that is missing, damaged, too new, or lacks a part."""


class UnknownEntityError(EntlinkError, KeyError):
    """An id that the knowledge base does not hold."""

    __str__ = Exception.__str__  # KeyError would put the message in quotes


class MissingExtraError(EntlinkError, ImportError):
    """A feature whose optional dependencies are not installed."""


def require_extra(extra: str, module: str, feature: str) -> None:
    """Raise, naming the install command, unless ``module`` can be imported."""
    if importlib.util.find_spec(module) is None:
        raise MissingExtraError(
            f'{feature} needs the {extra} extra. In the entlink folder, run: pip install ".[{extra}]"'
        )
