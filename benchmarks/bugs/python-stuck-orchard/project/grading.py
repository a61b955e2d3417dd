import json

from tools import launch


def classify(diameter):
    if diameter >= 75:
        return "extra"
    if diameter >= 62:
        return "class1"
    return "juice"


def grade_block(name, count):
    fruit = []
    with launch("sizer.py", name, str(count)) as process:
        for line in process.stdout:
            item = json.loads(line)
            item["grade"] = classify(item["diameter"])
            fruit.append(item)
    if process.returncode:
        raise RuntimeError(f"sizer exited with {process.returncode}")
    return fruit
