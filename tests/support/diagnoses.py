"""Reading a diagnosis."""


def places(diagnosis):
    return [f"{each['file']}:{each['line']}" for each in diagnosis["suspects"]]
