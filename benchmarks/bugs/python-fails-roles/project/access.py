from dataclasses import dataclass

ROLES = {
    "reader": {"read"},
    "editor": {"read", "write"},
    "admin": {"read", "write", "delete"},
}


@dataclass(frozen=True)
class User:
    name: str
    role: str


def permissions(user, page):
    granted = ROLES[user.role]
    if page["owner"] == user.name:
        granted |= {"write", "delete"}
    if page.get("locked") and user.role != "admin":
        return granted & {"read"}
    return granted
