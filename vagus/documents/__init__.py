"""The one reader of people's files; see docs/documents.md. Its names load on first use."""

from vagus import _lazy_names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vagus.documents.encoding import Decoded as Decoded
    from vagus.documents.encoding import NotTextError as NotTextError
    from vagus.documents.encoding import decode as decode
    from vagus.documents.kinds import TEXT_KINDS as TEXT_KINDS
    from vagus.documents.kinds import kind_of as kind_of
    from vagus.documents.reader import MAX_DOCUMENT_BYTES as MAX_DOCUMENT_BYTES
    from vagus.documents.reader import read_document as read_document
    from vagus.documents.reader import read_document_async as read_document_async
    from vagus.documents.types import Document as Document
    from vagus.documents.types import Kind as Kind
    from vagus.documents.types import Part as Part
    from vagus.documents.types import Picture as Picture
else:
    __getattr__ = _lazy_names(__file__)
