"""What Office's files have in common: a zip archive, or when old or locked an OLE storage."""

import io
import zipfile

import olefile

from vagus.documents.kinds import OLE_MAGIC
from vagus.documents.types import UnreadableError

MAX_UNPACKED_BYTES = 500_000_000
LOCKED = "is locked with a password. Save a copy without one."


def open_package(data: bytes) -> zipfile.ZipFile | None:
    """The archive, if the file is one. Refuses a locked file, and one that unpacks to too much."""
    if data.startswith(OLE_MAGIC) and olefile.OleFileIO(io.BytesIO(data)).exists("EncryptionInfo"):
        raise UnreadableError(LOCKED)
    if not data.startswith(b"PK"):
        return None
    archive = zipfile.ZipFile(io.BytesIO(data))
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise UnreadableError(f"unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB. Split it.")
    return archive
