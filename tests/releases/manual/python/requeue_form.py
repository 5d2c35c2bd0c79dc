# requeue_form.py, run with: survey-inbox shell --no-imports < requeue_form.py
from inbox import requeue
from inbox.models import Message

failed = Message.objects.dead().filter(cause="Form PAIN07 is not registered")
for message_id in requeue.requeue(failed, per_minute=60):
    print(f"Requeued #{message_id}")
