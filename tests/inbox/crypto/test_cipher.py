import pytest
from cryptography.exceptions import InvalidTag

from inbox.crypto import cipher
from inbox.crypto.fields import Sealed


def test_a_sealed_value_differs_each_time_and_cannot_be_altered():
    sealed = cipher.seal(b"plain")
    assert sealed != cipher.seal(b"plain")
    with pytest.raises(InvalidTag):
        cipher.unseal(sealed[:-1] + bytes([sealed[-1] ^ 1]))


@pytest.mark.parametrize("value", [{"half": "\ud800"}, "김환자", 2**70, 0.1 + 0.2, [1.0, None]])
def test_a_sealed_value_comes_back_as_it_was(value):
    assert repr(Sealed.unseal(Sealed.seal(value))) == repr(value)
