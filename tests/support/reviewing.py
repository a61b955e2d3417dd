"""A scripted reviewer. Runs go in parallel, so it answers each request by its stage and its place."""

import re

from tests.support.model import call, say

STAGES = {"submit_questions": "ask", "submit_screening": "screen", "submit_finding": "investigate", "submit_fix": "fix"}


def stage_of(request):
    return next((stage for tool, stage in STAGES.items() if tool in request.tools), "chat")


def place_of(request):
    return re.search(r'source="place">\n(.*)\n', request.first)[1]


def question(line, text="Can this fail?", severity="high"):
    return {"line": line, "dimension": "DATA_INTEGRITY", "severity": severity, "text": text}


def reviewer(questions, turns):
    """`questions` by file; those that start with "Style" are screened out. `turns` by `file:line` or `fix TITLE`."""

    def script(request):
        stage = stage_of(request)
        asked = questions.get(place_of(request).partition(":")[0], [])
        if stage == "ask":
            own = [call("submit_questions", questions=asked)]
        elif stage == "screen":
            keep = [number for number, item in enumerate(asked, 1) if not item["text"].startswith("Style")]
            own = [call("submit_screening", keep=keep)]
        elif stage == "investigate":
            own = turns[place_of(request)]
        else:
            own = turns["fix " + re.search(r'"title": "(.*)"', request.first)[1]]
        return own[request.step] if request.step < len(own) else say("Done.")

    return script
