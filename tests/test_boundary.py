"""How values and failures cross between Python and C++. common/entry_test.cc has the other half."""

import ctypes
import errno
import pickle
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tf_ingest import _boundary
from tf_ingest._status import Code, Status
from tf_ingest._values import decode, encode

VALUES = st.recursive(
    st.none()
    | st.integers(-(2**63), 2**63 - 1)
    | st.floats(allow_nan=False)
    | st.text()
    | st.binary(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)


def through_c(function):
    """`function`, served to C and called as a library's entry is."""
    served, prototype = _boundary.Served(function), _boundary._ENTRY_POINT
    with mock.patch.object(_boundary, "_ENTRY_POINT", lambda _: prototype(served.address)):
        call = _boundary.entry(ctypes.CDLL(None), "served")
    call.served = served
    return call


@given(VALUES)
def test_values_come_back_equal(value):
    assert decode(encode(value)) == value


def test_the_bytes_are_those_that_graphs_store():
    one = (1).to_bytes(8, "little")
    assert encode({"a": [True]}) == b"r" + one + one + b"a" + b"l" + one + b"i" + one


def test_a_name_that_is_not_utf8_survives():
    assert through_c(lambda path: [path])(path="caf\udce9") == ["caf\udce9"]


@pytest.mark.parametrize(
    ("raised", "seen", "code"),
    [
        (OSError(errno.EISDIR, "folder"), IsADirectoryError, Code.FAILED_PRECONDITION),
        (FileNotFoundError("gone"), FileNotFoundError, Code.NOT_FOUND),
        (ValueError("bad"), ValueError, Code.INVALID_ARGUMENT),
        (Status(Code.DATA_LOSS, "flipped").exception(), OSError, Code.DATA_LOSS),
        (Status(Code.UNAUTHENTICATED, "key").exception(), PermissionError, Code.UNAUTHENTICATED),
    ],
)
def test_a_failure_keeps_its_code_and_errno(raised, seen, code):
    def fail():
        raise raised

    with pytest.raises(seen, match=raised.args[-1]) as caught:
        through_c(fail)()
    assert Status.of(pickle.loads(pickle.dumps(caught.value))).code == code
