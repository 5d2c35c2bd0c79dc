from django.db import migrations

CREATE = """
CREATE FUNCTION inbox_tally_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO inbox_tally (topic, before, after, period, rows) VALUES (
        coalesce(NEW.topic, OLD.topic),
        CASE WHEN OLD.dismissed_at IS NULL THEN coalesce(OLD.status, '') ELSE 'DISMISSED' END,
        CASE WHEN NEW.dismissed_at IS NULL THEN coalesce(NEW.status, '') ELSE 'DISMISSED' END,
        now(),
        1
    );
    RETURN NULL;
END $$;

CREATE TRIGGER tally_added_or_removed AFTER INSERT OR DELETE ON inbox_message
FOR EACH ROW EXECUTE FUNCTION inbox_tally_change();

CREATE TRIGGER tally_changed AFTER UPDATE OF status, dismissed_at ON inbox_message
FOR EACH ROW WHEN (OLD.status <> NEW.status OR OLD.dismissed_at IS DISTINCT FROM NEW.dismissed_at)
EXECUTE FUNCTION inbox_tally_change();

-- A queue's dead rows gather at the head of its indexes. Vacuum by their number, not their share.
ALTER TABLE inbox_message SET (
    autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 50000,
    autovacuum_analyze_scale_factor = 0.02
);
"""


class Migration(migrations.Migration):
    dependencies = [("inbox", "0001_initial")]

    operations = [migrations.RunSQL(CREATE, "DROP FUNCTION inbox_tally_change CASCADE")]
