"""All that the database holds, behind one object."""

from datetime import UTC, tzinfo

from vagus.store.bodies import Bodies
from vagus.store.conversations import Conversations
from vagus.store.database import Database
from vagus.store.effects import Effects
from vagus.store.errands import Errands
from vagus.store.events import Events
from vagus.store.ledger import Ledger
from vagus.store.minds import Minds
from vagus.store.outbox import Outbox
from vagus.store.reflexes import Reflexes
from vagus.store.routines import Routines
from vagus.store.rules import Rules
from vagus.store.skills import Skills
from vagus.store.tasks import Tasks
from vagus.store.transcripts import Transcripts
from vagus.store.webhooks import Webhooks


class Store:
    def __init__(self, database: Database, zone: tzinfo = UTC) -> None:
        """`zone` is where a day's spending ends at midnight."""
        self.database = database
        self.bodies = Bodies(database)
        self.conversations = Conversations(database)
        self.minds = Minds(database)
        self.effects = Effects(database)
        self.errands = Errands(database)
        self.events = Events(database)
        self.ledger = Ledger(database, zone)
        self.outbox = Outbox(database)
        self.reflexes = Reflexes(database)
        self.routines = Routines(database)
        self.rules = Rules(database)
        self.skills = Skills(database)
        self.tasks = Tasks(database)
        self.transcripts = Transcripts(database)
        self.webhooks = Webhooks(database)
