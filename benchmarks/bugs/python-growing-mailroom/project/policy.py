class Rejected(Exception):
    def __init__(self, code, reason):
        super().__init__(code, reason)
        self.code = code


REJECTIONS = {
    "size": Rejected(552, "message too large"),
    "sender": Rejected(550, "sender is blocked"),
    "attachment": Rejected(554, "attachment type not allowed"),
}
CHECKS = {
    "size": lambda message: len(message.body) <= 1_000_000,
    "sender": lambda message: not message.sender.endswith("@bulk.example"),
    "attachment": lambda message: not message.attachment.endswith((".exe", ".scr")),
}


def enforce(message):
    for name, accepts in CHECKS.items():
        if not accepts(message):
            raise REJECTIONS[name]
