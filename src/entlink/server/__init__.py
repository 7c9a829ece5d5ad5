"""entlink over HTTP: a JSON API, a page, and the protocols of other linkers. It needs the serve extra."""

from entlink.server.app import create_app
from entlink.server.settings import Settings

__all__ = ["Settings", "create_app"]
