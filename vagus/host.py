"""Public names for a body's commands, importer and supervision. The light wheel lacks them."""

from vagus import _lazy_names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vagus.chat.markdown import ChatMarkdown as ChatMarkdown
    from vagus.chat.markdown import plain_text as plain_text
    from vagus.chat.markdown import table_grid as table_grid
    from vagus.cli.by_hand import run_form as run_form
    from vagus.cli.importer import Claim as Claim
    from vagus.cli.importer import Importer as Importer
    from vagus.cli.importer import ImportReport as ImportReport
    from vagus.cli.importer import Progress as Progress
    from vagus.cli.job import brain as brain
    from vagus.client import Client as Client
    from vagus.client import UnreachableError as UnreachableError
    from vagus.connections.extras import use_extra as use_extra
    from vagus.connections.files import ConnectionFiles as ConnectionFiles
    from vagus.core.orders import OWN_VOICE as OWN_VOICE
    from vagus.core.views import Accepted as Accepted
    from vagus.core.views import BodyInfo as BodyInfo
    from vagus.core.views import Paired as Paired
    from vagus.core.views import TaskInfo as TaskInfo
    from vagus.devices.types import RevokedBody as RevokedBody
    from vagus.documents.formats.mail import header_text as header_text
    from vagus.documents.formats.mail import parse_mail as parse_mail
    from vagus.errors import NotFoundError as NotFoundError
    from vagus.launch.child import Child as Child
    from vagus.launch.logs import Log as Log
    from vagus.launch.logs import lines_in as lines_in
    from vagus.launch.parts import body_part as body_part
    from vagus.launch.programs import conda_environment as conda_environment
    from vagus.launch.programs import is_fetched as is_fetched
    from vagus.launch.programs import program_in as program_in
    from vagus.launch.record import RecordedProcess as RecordedProcess
    from vagus.launch.waiting import wait_until as wait_until
    from vagus.memory.importing.formats import Found as Found
    from vagus.memory.importing.reading import Reading as Reading
    from vagus.memory.importing.reading import read_text as read_text
    from vagus.memory.importing.times import read_time as read_time
    from vagus.memory.types import MAX_MEMORY_CHARACTERS as MAX_MEMORY_CHARACTERS
    from vagus.memory.types import Kind as Kind
    from vagus.memory.types import NewMemory as NewMemory
    from vagus.mind.arrival import MAX_TASKS as MAX_TASKS
    from vagus.mind.arrival import AgentModel as AgentModel
    from vagus.mind.arrival import AgentModels as AgentModels
    from vagus.mind.arrival import Backlog as Backlog
    from vagus.mind.arrival import Character as Character
    from vagus.mind.arrival import Fate as Fate
    from vagus.mind.arrival import Newcomer as Newcomer
    from vagus.mind.arrival import Settled as Settled
    from vagus.mind.arrival import Unfinished as Unfinished
    from vagus.mind.arrival import order_for as order_for
    from vagus.mind.types import Goal as Goal
    from vagus.mind.types import Milestone as Milestone
    from vagus.mind.types import Relationship as Relationship
    from vagus.mind.types import latest as latest
    from vagus.models.providers import BY_VARIABLE as BY_VARIABLE
    from vagus.running.run_folder import RunFolder as RunFolder
    from vagus.running.run_folder import is_held as is_held
    from vagus.sdk.running import serve_when_allowed as serve_when_allowed
    from vagus.supervised import APART as APART
    from vagus.supervised import LASTING_ERROR as LASTING_ERROR
    from vagus.supervised import exit_with_supervisor as exit_with_supervisor
    from vagus.terminal import json_option as json_option
    from vagus.terminal import show_json as show_json
    from vagus.terminal import show_table as show_table
else:
    __getattr__ = _lazy_names(__file__)
