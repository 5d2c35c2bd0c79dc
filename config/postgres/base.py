"""Django's PostgreSQL backend, with a limit on every wait.

The server's own timeouts do nothing when it is frozen: its kernel still acknowledges our packets,
and psycopg would wait for ever. So the client keeps time too.

A read-only server, such as a standby, is away for whoever writes. Reading from it works.
"""

import select
import time
from functools import partial
from typing import Any

import psycopg
from django.conf import settings
from django.db.backends.postgresql import base

HEALTH_CHECK_SECONDS = 1
FRESH_SECONDS = 0.25
# The server reports these unasked, whenever they change.
READ_ONLY_SIGNS = ("default_transaction_read_only", "in_hot_standby")


class DatabaseWrapper(base.DatabaseWrapper):
    # Only servers are limited. A migration or an operator's command takes as long as it takes.
    limited = False
    _answered_at = 0.0

    def get_connection_params(self) -> dict[str, Any]:
        params = super().get_connection_params()
        options = {
            # The ledger counts on each statement seeing what committed before it.
            "default_transaction_isolation": r"read\ committed",
            # Its plans are made once, perhaps on empty tables, and must still suit a burst.
            "plan_cache_mode": "force_generic_plan",
            "enable_seqscan": "off",
            "jit": "off",
        }
        if self.limited:
            milliseconds = int(settings.ENV.DATABASE_TIMEOUT_SECONDS * 1000)
            options |= {
                "statement_timeout": str(milliseconds),
                "lock_timeout": str(milliseconds),
                "idle_in_transaction_session_timeout": str(milliseconds * 5),
            }
        ours = " ".join(f"-c {name}={value}" for name, value in options.items())
        return params | {"options": f"{params.get('options', '')} {ours}"}

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(conn_params)
        if self.limited:
            self._patience = settings.ENV.DATABASE_TIMEOUT_SECONDS + 0.5
            connection.wait = partial(self._wait, connection)
        return connection

    def is_usable(self) -> bool:
        if not self.limited:
            return super().is_usable()
        # One that is read-only may stay so for good, when a new one would be writable.
        if self.connection is None or self.connection.closed or self._is_read_only():
            return False
        if self._has_just_answered():
            return True  # in a burst, this saves a round trip for each message
        usual, self._patience = self._patience, HEALTH_CHECK_SECONDS
        try:
            return super().is_usable()
        finally:
            self._patience = usual

    def _is_read_only(self) -> bool:
        return "on" in map(self.connection.info.parameter_status, READ_ONLY_SIGNS)

    def _has_just_answered(self) -> bool:
        """And has said nothing since: a server that ends a connection leaves something to read."""
        if self.errors_occurred or time.monotonic() - self._answered_at > FRESH_SECONDS:
            return False
        unread = select.poll()
        unread.register(self.connection.fileno(), select.POLLIN)
        return not unread.poll(0)

    def _wait(self, connection: psycopg.Connection, operation: Any, **_: Any) -> Any:
        try:
            result = psycopg.Connection.wait(connection, operation, timeout=self._patience)
        except psycopg.errors._WaitTimeout:
            connection.pgconn.finish()
            raise psycopg.OperationalError("PostgreSQL did not answer in time") from None
        except psycopg.errors.ReadOnlySqlTransaction:
            raise psycopg.OperationalError("PostgreSQL is read-only") from None
        self._answered_at = time.monotonic()
        return result
