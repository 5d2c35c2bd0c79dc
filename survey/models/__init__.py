from survey.models.alerting import AlertChannel, FollowUpAlert
from survey.models.catalogue import Distribution, Form, Group, Membership, Questionnaire
from survey.models.concern import Concern
from survey.models.follow_up import FollowUp
from survey.models.helped_link import HelpedLink, UnsentPage
from survey.models.notice import Notice, Schedule
from survey.models.patient import Alias, Death, Decline, Erasure, GuestAccount, NumberBlock
from survey.models.plan import Enrolment, Plan, TimePoint
from survey.models.registration import Assignment, Recipient, Task
from survey.models.response import Draft, Response
from survey.models.review import Digest, Review
from survey.models.uptake import UptakeChange, UptakeShare, UptakeTotal

__all__ = [
    "AlertChannel",
    "Alias",
    "Assignment",
    "Concern",
    "Death",
    "Decline",
    "Digest",
    "Distribution",
    "Draft",
    "Enrolment",
    "Erasure",
    "FollowUp",
    "FollowUpAlert",
    "Form",
    "Group",
    "GuestAccount",
    "HelpedLink",
    "Membership",
    "Notice",
    "NumberBlock",
    "Plan",
    "Questionnaire",
    "Recipient",
    "Response",
    "Review",
    "Schedule",
    "Task",
    "TimePoint",
    "UnsentPage",
    "UptakeChange",
    "UptakeShare",
    "UptakeTotal",
]
