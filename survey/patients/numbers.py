"""Whether a patient number from a file or a keyboard may have lost its leading zeros.

80001 and 00080001 are two patients to us, so a person must say which of them is meant.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from statistics import mode

from inbox.phrases import phrase
from survey.models import Alias, GuestAccount, hashes
from survey.patients import declines
from survey.patients.identity import KEYS_PER_QUERY

MOST_LOST_ZEROS = 8
SAMPLE_SIZE = 100  # of the oldest patients, and again of the newest

HELD_WITH_ZEROS = phrase("We hold the same number with more zeros in front.")


@dataclass
class Review:
    doubts: dict[str, str] = field(default_factory=dict)  # a sentence, by the number
    unchecked: set[str] = field(default_factory=set)  # we hold nothing to compare these with


def doubt_about(number: str) -> str:
    """A sentence that says why the number may be mistyped, or a blank."""
    return review([number]).doubts.get(number, "")


def review(numbers: Iterable[str]) -> Review:
    """Compare the numbers with those of the patients whom we hold."""
    sample = _sample()
    padded_lengths = [len(each) for each in sample if each.startswith("0")]
    shortest = _shortest_usual_length(sample)
    suspects = set(filter(is_digits, numbers))
    if padded_lengths:
        # One test patient with zeros must not put all shorter numbers in doubt.
        shortest = min(shortest, mode(padded_lengths))
        if shortest == max(padded_lengths):  # a number of the full length has lost nothing
            suspects = {each for each in suspects if len(each) != shortest}
    longer = {twin: each for each in suspects for twin in twins_of(each) if len(twin) > len(each)}
    found = Review({longer[twin]: HELD_WITH_ZEROS for twin in _held_among(longer)})
    for number in suspects - _held_among(suspects) - found.doubts.keys():
        if not sample:
            found.unchecked.add(number)
        elif len(number) < shortest:
            found.doubts[number] = _ours_have(shortest)
        elif padded_lengths and number.startswith("0") and len(number) not in padded_lengths:
            found.doubts[number] = _ours_have(mode(padded_lengths))
    return found


def _ours_have(digits: int) -> str:
    return phrase("The patient numbers that we hold have {count} digits.", count=digits)


def is_digits(text: str) -> bool:
    return text.isascii() and text.isdigit()


def twins_of(number: str) -> Iterator[str]:
    """The same number with more or fewer zeros in front."""
    if is_digits(number):
        bare = number.lstrip("0") or "0"
        spellings = ("0" * zeros + bare for zeros in range(MOST_LOST_ZEROS + 1))
        yield from (each for each in spellings if each != number)


def _sample() -> list[str]:
    accounts = GuestAccount.objects.filter(patient_number__isnull=False)
    numbers = accounts.values_list("patient_number", flat=True)
    both_ends = [*numbers.order_by("pk")[:SAMPLE_SIZE], *numbers.order_by("-pk")[:SAMPLE_SIZE]]
    return [each for each in both_ends if each and is_digits(each)]


def _shortest_usual_length(sample: list[str]) -> int:
    """The length that nine numbers in ten reach. Some hospitals count from 1, with no zeros."""
    lengths = sorted(map(len, sample))
    return lengths[len(lengths) // 10] if lengths else 0


def _held_among(numbers: Iterable[str]) -> set[str]:
    """The numbers for which we hold an account, a merge or a decline."""
    number_of = {hashes.patient(number): number for number in numbers}
    keys, held = list(number_of), set()
    for start in range(0, len(keys), KEYS_PER_QUERY):
        part = keys[start : start + KEYS_PER_QUERY]
        accounts = GuestAccount.objects.filter(patient_key__in=part)
        held |= set(Alias.objects.filter(key__in=part).values_list("key", flat=True))
        held |= {
            *accounts.values_list("patient_key", flat=True),
            *declines.patients_with_refusals(part),
        }
    return {number_of[key] for key in held}
