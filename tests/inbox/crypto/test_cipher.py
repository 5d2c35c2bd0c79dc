import pytest
from cryptography.exceptions import InvalidTag

from inbox.crypto import cipher


def test_a_sealed_value_differs_each_time_and_cannot_be_altered():
    sealed = cipher.seal(b"plain")
    assert sealed != cipher.seal(b"plain")
    with pytest.raises(InvalidTag):
        cipher.unseal(sealed[:-1] + bytes([sealed[-1] ^ 1]))
