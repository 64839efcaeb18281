"""A URL with a password, pickled so that worker processes can read it and a saved file cannot.

`multiprocessing` gives each program a random key, which its workers inherit, joblib's included,
and which is never stored. The URL is masked with a stream derived from that key.
"""

import hashlib
import hmac
from multiprocessing import current_process

_TAG_BYTES = 32


def seal(text: str) -> bytes:
    data = text.encode()
    tag = _tag(data)
    return tag + _mask(data, tag)


def unseal(sealed: bytes) -> str | None:
    """The text, or None outside the program that sealed it and that program's workers."""
    tag = sealed[:_TAG_BYTES]
    data = _mask(sealed[_TAG_BYTES:], tag)
    return data.decode() if hmac.compare_digest(tag, _tag(data)) else None


def _tag(data: bytes) -> bytes:
    return hmac.digest(current_process().authkey, data, "sha256")


def _mask(data: bytes, tag: bytes) -> bytes:
    stream = hashlib.shake_256(current_process().authkey + tag).digest(len(data))
    return bytes(a ^ b for a, b in zip(data, stream, strict=True))
