"""What the screens cannot know of the world that messages are about. A subclass tells them."""

from typing import Any


class Feed:
    subject_noun = "subject"
    owner_noun = "owner"
    sender_noun = "sender"
    message_id_heading = "message id"  # of the export's column
    search_terms = "identifier"  # what `search_keys` understands
    requeue_remark = ""
    undoing_example = "it would run out of order"  # if a superseded row were requeued

    dashboard_template = "console/dashboard.html"
    timeline_template = "console/timeline.html"
    reveal_template = "console/reveal.html"

    def search_keys(self, term: str) -> dict[str, str]:
        """The values that a row's subject, owner_key or sender_key would have for this term."""
        return {}

    def subjects_matching(self, term: str) -> list[str]:
        """Those that are known even if they have no rows."""
        return []

    def summaries(self, subjects: list[str]) -> dict[str, str]:
        return {}

    def remedy_link(self, remedy: str) -> tuple[str, str] | None:
        """The words and the address of the page where a cause is mended."""
        return None

    def dashboard_context(self) -> dict[str, Any]:
        return {}

    def timeline_context(self, subject: str) -> dict[str, Any]:
        """For the template. `subject_name` heads the page, and `entries` join its rows."""
        return {}

    def personal_data(self, subject: str) -> dict[str, Any]:
        """For the template. `record` names for the audit log what else than rows is shown."""
        return {}
