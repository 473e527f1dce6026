"""The one kind of failure that crosses between Python and C++. Its half is common/status.h."""

import enum
import errno
from typing import NamedTuple


class Code(enum.IntEnum):
    """Numbered as TensorFlow's."""

    CANCELLED = 1
    UNKNOWN = 2
    INVALID_ARGUMENT = 3
    DEADLINE_EXCEEDED = 4
    NOT_FOUND = 5
    ALREADY_EXISTS = 6
    PERMISSION_DENIED = 7
    RESOURCE_EXHAUSTED = 8
    FAILED_PRECONDITION = 9
    ABORTED = 10
    OUT_OF_RANGE = 11
    UNIMPLEMENTED = 12
    INTERNAL = 13
    UNAVAILABLE = 14
    DATA_LOSS = 15
    UNAUTHENTICATED = 16


_ERRNO_OF_CODE = {
    Code.CANCELLED: errno.ECANCELED,
    Code.DEADLINE_EXCEEDED: errno.ETIMEDOUT,
    Code.NOT_FOUND: errno.ENOENT,
    Code.ALREADY_EXISTS: errno.EEXIST,
    Code.UNAUTHENTICATED: errno.EACCES,
    Code.PERMISSION_DENIED: errno.EACCES,
    Code.UNIMPLEMENTED: errno.ENOTSUP,
    Code.UNAVAILABLE: errno.ECONNABORTED,
}
_CODE_OF_ERRNO = {number: code for code, number in _ERRNO_OF_CODE.items()} | {
    errno.EPERM: Code.PERMISSION_DENIED,
    **dict.fromkeys((errno.EISDIR, errno.ENOTDIR, errno.ENOTEMPTY), Code.FAILED_PRECONDITION),
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EMFILE), Code.RESOURCE_EXHAUSTED),
}
_CODE_OF_TYPE = {
    KeyboardInterrupt: Code.CANCELLED,
    MemoryError: Code.RESOURCE_EXHAUSTED,
    FileNotFoundError: Code.NOT_FOUND,
    FileExistsError: Code.ALREADY_EXISTS,
    ValueError: Code.INVALID_ARGUMENT,
}


class Status(NamedTuple):
    code: Code
    message: str
    errno: int = 0  # Where one says more than the code does.

    def exception(self) -> Exception:
        """A ValueError, or the subclass of OSError that fits. `Status.of` gets this back."""
        error: Exception
        if self.code == Code.INVALID_ARGUMENT:
            error = ValueError(self.message)
        else:
            error = OSError(self.errno or _ERRNO_OF_CODE.get(self.code, errno.EIO), self.message)
        vars(error)["_status"] = self
        return error

    @classmethod
    def of(cls, error: BaseException) -> "Status":
        """What any exception means: ours, TensorFlow's or Python's."""
        if isinstance(status := getattr(error, "_status", None), cls):
            return status
        if isinstance(code := getattr(error, "error_code", None), int):
            return cls(Code(code), getattr(error, "message", str(error)))
        message = str(error) or type(error).__name__
        if isinstance(error, OSError) and error.errno:
            return cls(_CODE_OF_ERRNO.get(error.errno, Code.UNKNOWN), message, error.errno)
        codes = (code for kind, code in _CODE_OF_TYPE.items() if isinstance(error, kind))
        return cls(next(codes, Code.UNKNOWN), message)
