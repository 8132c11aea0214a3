"""`kbel serve` in a thread of the test's own process, on a free loopback port."""

import contextlib
import threading
import time
from unittest import mock

from kbel_jax.cli.main import main


@contextlib.contextmanager
def serving(*words):
    """Yields the server's address. `words` are the command's arguments."""
    from kbel_jax.serving import server

    made, make = [], server.server_for
    with mock.patch.object(server, "server_for", lambda *args: made.append(make(*args)) or made[0]):
        thread = threading.Thread(target=main, args=[["serve", *map(str, words), "--port", "0"]], daemon=True)
        thread.start()
        while not (made and made[0].started):
            assert thread.is_alive(), "the server did not start"
            time.sleep(0.02)
    try:
        yield f"http://127.0.0.1:{made[0].servers[0].sockets[0].getsockname()[1]}"
    finally:
        made[0].should_exit = True
        thread.join()
