"""A commit that the synchronous standby has not confirmed is no success.

If a commit's wait for the standby is cancelled, PostgreSQL reports success, and only adds a
warning. A failover may lose that commit, so it counts as an outage, like a reply that was lost.
"""

from typing import Any

import psycopg

# The warning has no code of its own, and its words depend on the server's language.
WARNING_COMES_FROM = "SyncRepWaitForLSN"


def refuse_unconfirmed_commits(connection: psycopg.Connection) -> None:
    wait = connection.wait
    is_unconfirmed = False

    def note(notice: psycopg.errors.Diagnostic) -> None:
        nonlocal is_unconfirmed
        if notice.source_function == WARNING_COMES_FROM:
            is_unconfirmed = True

    def wait_and_check(*arguments: Any, **options: Any) -> Any:
        nonlocal is_unconfirmed
        is_unconfirmed = False
        result = wait(*arguments, **options)
        if is_unconfirmed:
            raise psycopg.OperationalError("PostgreSQL's standby did not confirm the commit")
        return result

    connection.add_notice_handler(note)
    connection.wait = wait_and_check  # type: ignore[method-assign]
