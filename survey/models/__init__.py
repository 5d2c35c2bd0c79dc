from survey.models.catalogue import Distribution, Form, Group, Questionnaire
from survey.models.notice import Notice, Schedule
from survey.models.registration import Assignment, GuestAccount, Recipient, Task
from survey.models.response import Response

__all__ = [
    "Assignment",
    "Distribution",
    "Form",
    "Group",
    "GuestAccount",
    "Notice",
    "Questionnaire",
    "Recipient",
    "Response",
    "Schedule",
    "Task",
]
