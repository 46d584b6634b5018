"""Optional dependencies."""

from importlib.util import find_spec

from fenlei.errors import FenleiError
from fenlei.messages import Message


def require(module: str, extra: str, purpose: str) -> None:
    """Fail with the install command unless `module`, which comes with `extra`, is there."""
    if find_spec(module) is None:
        raise FenleiError(Message("common.needs_extra", purpose=purpose, extra=extra))
