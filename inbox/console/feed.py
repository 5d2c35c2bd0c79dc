"""What the screens cannot know of the world that messages are about. A subclass tells them."""

from typing import Any, ClassVar, NamedTuple

from django.db.models import Q
from django.http import HttpRequest

from inbox.phrases import phrase


class Summary(NamedTuple):
    """A subject that the feed knows by itself, whether or not it has rows."""

    name: str
    owner_key: str
    description: str
    progress: str  # told only to a user who has named the subject's owner


class NextStep(NamedTuple):
    """What an operator can do about a cause of failures."""

    is_mended: bool = False  # what the messages lacked is there, so they can be requeued
    link: tuple[str, str] | None = None  # the words and the address of the page that mends it


class Feed:
    subject_noun: str = phrase("subject")
    owner_noun: str = phrase("owner")
    sender_noun: str = phrase("sender")
    message_id_heading = "message id"  # of the export's column
    search_terms: str = phrase("identifier")  # what `search_keys` understands
    # What a caller would name the value behind each of a row's keys.
    key_names: ClassVar[dict[str, str]] = {
        "owner_key": owner_noun,
        "subject": subject_noun,
        "sender_key": phrase("message id"),
    }

    dashboard_template = "console/dashboard.html"
    timeline_template = "console/timeline.html"
    reveal_template = "console/reveal.html"

    def search_keys(self, term: str) -> dict[str, str]:
        """The values that a row's subject, owner_key or sender_key would have for this term."""
        return {}

    def keys_of_owner(self, key: str) -> list[str]:
        """List all keys of the owner who has this key. After a merge there are several."""
        return [key]

    def subjects_with(self, column: str, key: str) -> list[str]:
        """Find the subjects that have this key, even if they have no rows."""
        return []

    def summaries(self, subjects: list[str]) -> dict[str, Summary]:
        return {}

    def next_steps(self, failures: list[tuple[str, str]]) -> list[NextStep]:
        """Say what to do about each failure, which is given as its remedy and its cause."""
        return [NextStep() for _ in failures]

    def dashboard_context(self) -> dict[str, Any]:
        return {}

    def own_work(self, request: HttpRequest) -> dict[str, Any]:
        """Add to the dashboard's context what differs from user to user."""
        return {}

    def barred_among(self, request: HttpRequest, subjects: list[str]) -> set[str]:
        """Find the subjects that the user may not see."""
        return set()

    def require_access(self, request: HttpRequest, subject: str) -> None:
        """Raises `pages.Barred` unless the user may see the subject."""

    def timeline_context(self, subject: str) -> dict[str, Any]:
        """Add to the timeline's context. `subject_name` heads it, and `entries` join its rows.

        A row whose owner is not among the `owner_keys` given here is marked as someone else's.
        """
        return {}

    def rows_to_reveal(self, subject: str) -> Q:
        return Q(subject=subject)

    def personal_data(self, subject: str) -> dict[str, Any]:
        """Add to the reveal page's context. `record` tells the audit log what is shown beside rows.

        `owner_keys` marks rows as someone else's, as on the timeline.
        """
        return {}
