from survey.models.catalogue import Distribution, Form, Group, Questionnaire
from survey.models.notice import Notice, Schedule
from survey.models.registration import Assignment, GuestAccount, Recipient, Task
from survey.models.response import Draft, Response

__all__ = [
    "Assignment",
    "Distribution",
    "Draft",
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
