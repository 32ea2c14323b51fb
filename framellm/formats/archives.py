"""Zip files, which workbooks are too. They are read in place, and never unpacked to disk."""

import zipfile
import zlib
from pathlib import Path, PureWindowsPath

from framellm.errors import FramellmError

ZIP_FAULTS = (OSError, EOFError, ValueError, RuntimeError, zlib.error, zipfile.BadZipFile)
MAX_UNPACKED = 2**32
MAX_RATIO = 200
"""FrameNet unpacks to seven times its size, and few workbooks to thirty times."""

_ALWAYS_ALLOWED = 2**24


def check_archive(archive: zipfile.ZipFile, path: Path) -> None:
    """By its table of contents, before anything is unpacked."""
    for member in archive.infolist():
        # Windows' rules, because they know both slashes, and drives.
        name = PureWindowsPath(member.filename)
        if name.anchor or ".." in name.parts:
            raise FramellmError(f"{path} holds {member.filename!r}, which points outside it. Save the file again.")
        # Python unpacks the other methods with no bound on the size.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise FramellmError(f"{path} is packed by an unusual method. Pack it again with the usual one, Deflate.")
    size = sum(member.file_size for member in archive.infolist())
    if size > min(MAX_UNPACKED, max(_ALWAYS_ALLOWED, MAX_RATIO * path.stat().st_size)):
        raise FramellmError(
            f"{path} would unpack to {size // 2**20:,} MB. The limit is {MAX_RATIO} times its size, and "
            f"{MAX_UNPACKED // 2**20:,} MB. If you trust it, give a zip's content as a folder, or a workbook's as CSV."
        )
