"""Django's PostgreSQL backend, with a limit on every wait.

The server's own timeouts do nothing when it is frozen: its kernel still acknowledges our packets,
and psycopg would wait for ever. So the client keeps time too.

A write to a read-only server, such as a standby, counts as an outage. Reading from it works.
"""

import select
import time
from functools import partial
from typing import Any

import psycopg
from django.conf import settings
from django.db.backends.postgresql import base

from config.postgres import standby

HEALTH_CHECK_SECONDS = 1
FRESH_SECONDS = 0.25
# The server reports these unasked, whenever they change.
READ_ONLY_SIGNS = ("default_transaction_read_only", "in_hot_standby")


class DatabaseWrapper(base.DatabaseWrapper):
    # Only the long-running roles have limits. A migration or a command takes as long as it takes.
    has_time_limits = False
    _answered_at = 0.0

    def get_connection_params(self) -> dict[str, Any]:
        params = super().get_connection_params()
        options = {
            # The ledger counts on each statement seeing what committed before it.
            "default_transaction_isolation": r"read\ committed",
            # The ledger's plans are made once, perhaps on empty tables, and must suit a burst.
            "plan_cache_mode": "force_generic_plan",
            "enable_seqscan": "off",
            "jit": "off",
        }
        if self.has_time_limits:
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
        if self.has_time_limits:
            self._timeout = settings.ENV.DATABASE_TIMEOUT_SECONDS + 0.5
            connection.wait = partial(self._wait, connection)
        standby.refuse_unconfirmed_commits(connection)
        return connection

    def is_usable(self) -> bool:
        if not self.has_time_limits:
            return super().is_usable()
        # A read-only connection may stay so for good, even when a new one would be writable.
        if self.connection is None or self.connection.closed or self._is_read_only():
            return False
        if self._has_just_answered():
            return True  # in a burst, this saves a round trip for each message
        usual_timeout = self._timeout
        self._timeout = HEALTH_CHECK_SECONDS
        try:
            return super().is_usable()
        finally:
            self._timeout = usual_timeout

    def _is_read_only(self) -> bool:
        info = self.connection.info
        return any(info.parameter_status(name) == "on" for name in READ_ONLY_SIGNS)

    def _has_just_answered(self) -> bool:
        if self.errors_occurred or time.monotonic() - self._answered_at > FRESH_SECONDS:
            return False
        # A server that has ended the connection since then has left something to read.
        unread = select.poll()
        unread.register(self.connection.fileno(), select.POLLIN)
        return not unread.poll(0)

    def _wait(self, connection: psycopg.Connection, operation: Any, **_: Any) -> Any:
        deadline = time.monotonic() + self._timeout
        try:
            result = psycopg.Connection.wait(connection, operation, timeout=self._timeout)
        except psycopg.OperationalError:
            if time.monotonic() < deadline:
                raise
            connection.pgconn.finish()
            raise psycopg.OperationalError("PostgreSQL did not answer in time") from None
        except psycopg.errors.ReadOnlySqlTransaction:
            raise psycopg.OperationalError("PostgreSQL is read-only") from None
        self._answered_at = time.monotonic()
        return result
