"""What the REST API says of a revoked body."""

from datetime import datetime

from vagus.core.base import Value
from vagus.core.orders import LOCAL_DESKTOP
from vagus.core.tools import Role


class RevokedBody(Value):
    name: str
    display_name: str
    role: Role
    revoked: datetime

    @property
    def notice(self) -> str:
        lost = ", so Vagus cannot use this computer's files or shell"
        return (
            f"{self.name} is revoked{lost if self.name == LOCAL_DESKTOP else ''}. "
            f"To let it back in: vagus revoke {self.name} --undo"
        )
