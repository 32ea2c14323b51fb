"""A user's own vectors, as a NumPy file."""

from tokenize import TokenError

import numpy as np
from numpy.typing import NDArray

from framellm.errors import FramellmError
from framellm.storage import PathLike


def read_vectors(path: PathLike) -> NDArray[np.number]:
    """Mapped, so that a header cannot ask for more memory than the file holds. Nothing is unpickled."""
    try:
        vectors = np.lib.format.open_memmap(path, mode="r")
    # The header is read as Python source, so a damaged one fails in all of these ways.
    except (ValueError, EOFError, TypeError, LookupError, ArithmeticError, SyntaxError, TokenError) as error:
        raise FramellmError(f"{path} is not an array of numbers ({error}). Write it with numpy.save.") from None
    except RecursionError, MemoryError:
        raise FramellmError(f"{path} has a header that is nested too deep. Write it with numpy.save.") from None
    if vectors.dtype.kind not in "fiub":
        raise FramellmError(f"{path} holds {vectors.dtype} values. Give real numbers.")
    return vectors
