from django.db import migrations

# Voids and reveals named their survey as "survey 252", a number that no screen shows.
LINK = r"""
INSERT INTO inbox_auditlink (entry_id, subject)
SELECT entry.id, survey.subject
FROM inbox_auditentry AS entry
JOIN survey_assignment AS survey
  ON survey.id = substring(entry.detail FROM '^survey (\d{1,18})')::bigint
WHERE entry.action IN ('void response', 'reveal')
  AND NOT EXISTS (SELECT FROM inbox_auditlink WHERE entry_id = entry.id)
"""


class Migration(migrations.Migration):
    dependencies = [
        ("inbox", "0004_ages_heartbeats_audit_links"),
        ("survey", "0002_notice_numbers"),
    ]

    operations = [migrations.RunSQL(LINK, migrations.RunSQL.noop)]
