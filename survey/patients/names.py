"""A patient's name as a notice shows it: the patient can recognise it, and a stranger cannot."""

import re
from unicodedata import normalize

IN_SYLLABLES = re.compile(r"[가-힣\u3040-\u30ff\u4e00-\u9fff ]+")  # Korean, Japanese or Chinese
MOST_WORDS = 4


def masked(name: str | None) -> str:
    """홍길동 is 홍*동, 김수 is 김*, and Mary Smith is M** S**."""
    name = normalize("NFC", name or "").strip()
    if not IN_SYLLABLES.fullmatch(name):
        return " ".join(f"{word[0]}**" for word in re.findall(r"\w\S*", name)[:MOST_WORDS])
    letters = name.replace(" ", "")
    if len(letters) <= 2:
        return letters[:-1] + "*"
    return letters[0] + "*" * (len(letters) - 2) + letters[-1]
