from vagus.core.base import Value
from vagus.sdk.saved import Saved


class Login(Value):
    token: str = ""


def test_a_home_that_a_first_save_makes_is_closed_to_other_users(tmp_path):
    saved = Saved(tmp_path / "home/bodies/kitchen/login.json", Login)
    saved.write(Login(token="secret"))
    assert saved.read().token == "secret"
    assert [path.stat().st_mode & 0o077 for path in tmp_path.rglob("*")] == [0, 0, 0, 0]
