from plans import settings_for


class Workspace:
    def __init__(self, plan, overrides):
        self.settings = settings_for(plan, overrides)
        self.members = set()

    def has_room(self):
        return len(self.members) < self.settings["limits"]["seats"]

    def invite(self, email):
        email = email.strip().lower()
        if email not in self.members and not self.has_room():
            return False
        self.members.add(email)
        return True
