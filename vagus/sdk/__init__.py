"""The body SDK. Its public names are those of `vagus`, and these helpers; see docs/bodies.md."""

from vagus import _lazy_names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vagus.core.artifacts import Reference as Reference
    from vagus.core.artifacts import plain_name as plain_name
    from vagus.core.base import MAX_NESTING as MAX_NESTING
    from vagus.core.base import Input as Input
    from vagus.core.base import JsonObject as JsonObject
    from vagus.core.base import Value as Value
    from vagus.core.base import digest as digest
    from vagus.core.base import explain as explain
    from vagus.core.base import one_line as one_line
    from vagus.core.base import parse as parse
    from vagus.core.files import MAX_PLACES as MAX_PLACES
    from vagus.core.files import Bulk as Bulk
    from vagus.core.files import ChangeKind as ChangeKind
    from vagus.core.key_shapes import shaped_like_keys as shaped_like_keys
    from vagus.core.masks import BARE_MASK as BARE_MASK
    from vagus.core.masks import MASK as MASK
    from vagus.core.masks import hide_known as hide_known
    from vagus.core.masks import mask_of as mask_of
    from vagus.core.orders import LOCAL_DESKTOP as LOCAL_DESKTOP
    from vagus.core.tools import GLANCE as GLANCE
    from vagus.core.tools import BodyName as BodyName
    from vagus.core.tools import Effect as Effect
    from vagus.core.views import ApprovalInfo as ApprovalInfo
    from vagus.core.weight import start_within as start_within
    from vagus.core.weight import weight as weight
    from vagus.disk import remove as remove
    from vagus.disk import size_of as size_of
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
    from vagus.errors import TokenRefusedError as TokenRefusedError
    from vagus.running.health import is_loopback as is_loopback
    from vagus.sdk.checks import to_see_the_screen as to_see_the_screen
    from vagus.sdk.checks import to_touch_credentials as to_touch_credentials
    from vagus.sdk.concurrency import invoke as invoke
    from vagus.sdk.concurrency import until_one_fails as until_one_fails
    from vagus.sdk.connection import retry_delay as retry_delay
    from vagus.sdk.credentials import ENV_FILE as ENV_FILE
    from vagus.sdk.credentials import Credentials as Credentials
    from vagus.sdk.credentials import homes as homes
    from vagus.sdk.credentials import is_private_key as is_private_key
    from vagus.sdk.credentials import may_be_credentials as may_be_credentials
    from vagus.sdk.credentials import plain_spelling as plain_spelling
    from vagus.sdk.credentials import start_of as start_of
    from vagus.sdk.pairing import NotPairedError as NotPairedError
    from vagus.sdk.pairing import Pairing as Pairing
    from vagus.sdk.pairing import body_folder as body_folder
    from vagus.sdk.pairing import find_pairing as find_pairing
    from vagus.sdk.pairing import remember as remember
    from vagus.sdk.private import make_private_folder as make_private_folder
    from vagus.sdk.private import write_privately as write_privately
    from vagus.sdk.protocol import MAX_FRAME_BYTES as MAX_FRAME_BYTES
    from vagus.sdk.protocol import MAX_PICTURES as MAX_PICTURES
    from vagus.sdk.protocol import MAX_TOOLS as MAX_TOOLS
    from vagus.sdk.results import ROOM as ROOM
    from vagus.sdk.results import describe_error as describe_error
    from vagus.sdk.results import whole_characters as whole_characters
    from vagus.sdk.returns import schema_of as schema_of
    from vagus.sdk.running import run_until_stopped as run_until_stopped
    from vagus.sdk.saved import Saved as Saved
    from vagus.sdk.scanning import keys_in as keys_in
    from vagus.sdk.tool import Check as Check
    from vagus.settings import Settings as Settings
    from vagus.settings import load_settings as load_settings
    from vagus.terminal import arguments_text as arguments_text
    from vagus.terminal import as_json_text as as_json_text
    from vagus.terminal import can_ask as can_ask
    from vagus.terminal import note as note
    from vagus.terminal import safe as safe
    from vagus.terminal import safe_line as safe_line
    from vagus.terminal import show as show
else:
    __getattr__ = _lazy_names(__file__)
