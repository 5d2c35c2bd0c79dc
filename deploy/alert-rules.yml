# Every web process reports the same figures, so the rules take max(), never sum(), over instances.
groups:
  - name: survey-inbox
    rules:
      - alert: SurveyInboxUnreachable
        expr: absent(survey_inbox_database_up)
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No web process answers, so the hospital cannot hand in messages."}
      - alert: SurveyInboxDatabaseAway
        expr: min(survey_inbox_database_up) == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "PostgreSQL is away, so intake answers 503."}
      - alert: SurveyInboxDiskFull
        expr: max(survey_inbox_disk_full) == 1
        labels: {severity: critical}
        annotations: {summary: "The disk is full, so no message or answer can be stored."}
      - alert: SurveyInboxCannotStore
        expr: min(survey_inbox_can_store) == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "PostgreSQL takes no writes, so intake answers 503."}
      - alert: SurveyInboxVitalSign
        expr: max by (part) (survey_inbox_in_trouble) == 1
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "The part {{ $labels.part }} is in trouble. See /health."}
      - alert: SurveyInboxRedisAway
        expr: min(survey_inbox_redis_up) == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Redis is away. Messages are stored, and wait."}
      - alert: SurveyInboxSweepStale
        expr: time() - max(survey_inbox_sweep_timestamp_seconds) > 120
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "The sweep has stopped. Check beat, the workers and the broker."}
      - alert: SurveyInboxDeadRows
        expr: max by (topic) (survey_inbox_rows{state="DEAD"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $value }} {{ $labels.topic }} rows are DEAD. See /admin/failures/."}
      - alert: SurveyInboxBacklogOld
        expr: max by (topic) (survey_inbox_oldest_due_seconds) > 600
        labels: {severity: warning}
        annotations: {summary: "A {{ $labels.topic }} row has been due for over ten minutes."}
      - alert: SurveyInboxRowOpenTooLong
        expr: max by (topic) (survey_inbox_oldest_open_seconds) > 1800
        labels: {severity: warning}
        annotations: {summary: "A {{ $labels.topic }} row has been open for over half an hour."}
      - alert: SurveyInboxChoreInTrouble
        expr: max by (chore) (survey_inbox_chore_in_trouble) == 1
        for: 1m
        labels: {severity: warning}
        annotations: {summary: "The chore {{ $labels.chore }} is late or failing."}
      - alert: SurveyInboxBreakerOpen
        expr: max by (service) (survey_inbox_service_condition{condition="away"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The service {{ $labels.service }} is away. Its work waits."}
      - alert: SurveyInboxIntakeRefusing
        expr: max by (status) (increase(survey_inbox_intake_requests_total{outcome="refused"}[10m])) > 5
        labels: {severity: warning}
        annotations: {summary: "Intake keeps answering {{ $labels.status }}."}
