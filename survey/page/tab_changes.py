"""What one page has changed, so that an older tab does not undo what she answered in another.

A page carries a `base`: a digest of each field as it last was in the draft.
"""

import hashlib
import json

from survey.links.drafts import Fields


def base_of(fields: Fields) -> str:
    return " ".join(f"{name}:{_digest(values)}" for name, values in sorted(fields.items()))


def changes(posted: Fields, base: str, known: set[str]) -> Fields:
    """A field that was cleared has no values."""
    digests = dict(entry.partition(":")[::2] for entry in base.split())
    return {
        name: posted.get(name, [])
        for name in known & (posted.keys() | digests.keys())
        if name not in posted or _digest(posted[name]) != digests.get(name)
    }


def _digest(values: list[str]) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:10]
