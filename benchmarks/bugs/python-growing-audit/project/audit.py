from functools import wraps


class Trail:
    def __init__(self):
        self.entries = []

    def note(self, name, result):
        self.entries.append((name, result))


TRAIL = Trail()


def audited(view):
    @wraps(view)
    def noted(**arguments):
        result = view(**arguments)
        TRAIL.note(view.__name__, result)
        return result

    return noted
