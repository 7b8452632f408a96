"""All that the database holds, behind one object."""

from datetime import UTC, tzinfo

from vagus.chat.store import Conversations
from vagus.devices.outbox import Outbox
from vagus.devices.reflexes import Reflexes
from vagus.devices.store import Bodies
from vagus.instructions.store import Instructions
from vagus.mind.store import Minds
from vagus.models.ledger import Ledger
from vagus.past.service import PastWork
from vagus.store.database import Database
from vagus.store.erasures import Erasures
from vagus.store.skills import Skills
from vagus.tasks.effects import Effects
from vagus.tasks.grants import Grants
from vagus.tasks.routine_store import Routines
from vagus.tasks.rules import Rules
from vagus.tasks.store import Tasks
from vagus.tasks.transcripts import Transcripts
from vagus.triggers.event_store import Events
from vagus.triggers.store import Triggers
from vagus.triggers.webhooks import Webhooks


class Store:
    def __init__(self, database: Database, zone: tzinfo = UTC) -> None:
        """`zone` is where a day's spending ends at midnight."""
        self.database = database
        self.bodies = Bodies(database)
        self.conversations = Conversations(database)
        self.minds = Minds(database)
        self.effects = Effects(database)
        self.erasures = Erasures(database)
        self.grants = Grants(database)
        self.instructions = Instructions(database)
        self.triggers = Triggers(database)
        self.events = Events(database)
        self.ledger = Ledger(database, zone)
        self.outbox = Outbox(database)
        self.past = PastWork(database)
        self.reflexes = Reflexes(database)
        self.routines = Routines(database)
        self.rules = Rules(database)
        self.skills = Skills(database)
        self.tasks = Tasks(database)
        self.transcripts = Transcripts(database)
        self.webhooks = Webhooks(database)
