"""Keys each stored recipe by its column in place of its English, and gives audit entries the name
of their page in a column of its own."""

from django.db import migrations, models


def by_column(table: str, *columns: str, also: str = "") -> migrations.RunSQL:
    pairs = ", ".join(
        f"'{column}', coalesce(phrases -> {column}, phrases -> '{column}')" for column in columns
    )
    return migrations.RunSQL(
        f"""
        UPDATE {table}
        SET phrases = nullif(jsonb_strip_nulls(jsonb_build_object({pairs}{also})), '{{}}')
        WHERE phrases IS NOT NULL
        """,
        migrations.RunSQL.noop,
    )


RECIPES_INTO_CALLS = """
UPDATE inbox_attempt
SET calls = (
    SELECT jsonb_agg(
        call || jsonb_strip_nulls(jsonb_build_object('recipe', phrases -> (call ->> 'result')))
        ORDER BY position
    )
    FROM jsonb_array_elements(calls) WITH ORDINALITY AS each (call, position)
)
WHERE phrases IS NOT NULL AND calls <> '[]'
"""

# The note is sealed, so its recipe is known as the one that belongs to no other column.
NOTE = """, 'note', (
    SELECT value FROM jsonb_each(phrases)
    WHERE key NOT IN (actor, origin, action, detail, 'actor', 'origin', 'action', 'detail') LIMIT 1
)"""


class Migration(migrations.Migration):
    dependencies = [("inbox", "0010_alerts_leave_the_outbox")]

    operations = [
        migrations.AddField(
            "auditentry",
            "page_name",
            models.TextField(db_default="", help_text="The words of the link to `page`."),
        ),
        migrations.RunSQL(
            "UPDATE inbox_auditentry SET page_name = split_part(detail, ': ', 1) WHERE page <> ''",
            migrations.RunSQL.noop,
        ),
        migrations.RunSQL(RECIPES_INTO_CALLS, migrations.RunSQL.noop),
        by_column("inbox_attempt", "cause", "detail"),
        by_column("inbox_message", "cause"),
        by_column("inbox_breaker", "last_problem"),
        by_column("inbox_heartbeat", "problem"),
        by_column("inbox_auditentry", "actor", "origin", "action", "detail", also=NOTE),
    ]
