"""Stands between a server and its database, counts their round trips, and can hang up."""

import socket
import threading
from contextlib import contextmanager, suppress


class Relay:
    def __init__(self, listener, database_port):
        self.port = listener.getsockname()[1]
        self.round_trips = self.connections = 0
        self._listener, self._database_port = listener, database_port
        self._sockets = []

    def hang_up(self):
        while self._sockets:
            with self._sockets.pop() as each, suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def accept(self):
        with suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                database = socket.create_connection(("127.0.0.1", self._database_port))
                self._sockets += [client, database]
                self.connections += 1
                last = [database]
                for ends in ((client, database), (database, client)):
                    arguments = (*ends, last, ends[0] is client)
                    threading.Thread(target=self._copy, args=arguments, daemon=True).start()

    def _copy(self, source, target, last, is_request):
        """A round trip begins whenever the client speaks after the database has."""
        with suppress(OSError):
            while data := source.recv(65536):
                if is_request and last[0] is not source:
                    self.round_trips += 1
                last[0] = source
                target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_WR)


@contextmanager
def relay_to(database_port):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        relay = Relay(listener, database_port)
        threading.Thread(target=relay.accept, daemon=True).start()
        try:
            yield relay
        finally:
            relay.hang_up()
            with suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)
