"""Serve a KB over HTTP: a page, /link, and /reconcile for OpenRefine."""

import argparse

from kbel_jax.cli import arguments
from kbel_jax.errors import KbelError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", metavar="ADDRESS", help="where to listen (127.0.0.1)")
    parser.add_argument("--port", type=int, default=8000, metavar="P", help="the port, or 0 for any free one (8000)")
    parser.add_argument(
        "--allow-host", action="append", default=[], metavar="NAME", help="another name that clients call this server"
    )
    parser.add_argument(
        "--allow-origin", action="append", default=[], metavar="URL", help="a site whose pages may read the KB"
    )
    arguments.add_linker_flags(parser)


def run(args: argparse.Namespace) -> None:
    try:
        from kbel_jax.serving import server
        from kbel_jax.serving.guard import Access
    except ModuleNotFoundError as error:
        raise KbelError(
            f"serving needs {error.name}, which is not installed. Run: pip install 'kbel-jax[serve]'"
        ) from None

    with server.listen(args.host, args.port) as listener:  # A port in use is met before the KB is indexed.
        access = Access.of(args.host, listener.getsockname()[0], args.allow_host, args.allow_origin)
        server.serve(arguments.open_linker(args), listener, access, args.ordinary_words)
