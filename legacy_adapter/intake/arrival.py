from dataclasses import dataclass

from legacy_adapter.profile.paths import Parcel
from legacy_adapter.refusal import Refusal


@dataclass(frozen=True)
class Arrival:
    parcel: Parcel
    is_admitted: bool = False  # by its address, so that it needs no key
    refusal: Refusal | None = None  # what the transport has found wrong, told once the key is right
    address: str = ""
    method: str = ""  # this and the path are blank over MLLP
    path: str = ""
