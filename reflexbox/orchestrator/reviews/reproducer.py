"""The forks that a review works in, and what the product itself runs in them."""

from reflexbox.files.trees import PLAIN, Content, Tree, readable
from reflexbox.models.changes import Outcome
from reflexbox.models.reviews import Replay, Reproduction
from reflexbox.models.sessions import Grant, Launch
from reflexbox.orchestrator.changes import states
from reflexbox.orchestrator.changes.merging import differing
from reflexbox.orchestrator.launching.forks import Forks
from reflexbox.orchestrator.proofs.sides import Sides
from reflexbox.orchestrator.proofs.verdicts import NOT_STARTED, NOTHING_RAN
from reflexbox.orchestrator.reviews.record import ReviewRecord
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.text.rendering import clip, some
from reflexbox.review.stacks import ecosystem_of, language_of

REPRODUCTION_SECONDS = 180
OUTPUT_BYTES = 6000
WORKING: list[Grant] = ["debug", "shell", "write"]
"""The grants of a fork in which code is run."""


class Reproducer:
    """Sandboxes with the toolchain and dependencies for one `file`, and none of the session's variables or tunnels."""

    def __init__(self, forks: Forks, record: ReviewRecord, file: str) -> None:
        self._forks, self._session, self._file = forks, record.session, file
        own = record.options.launch or record.session.launch
        runs, folder = ecosystem_of(file).runs, file.rpartition("/")[0] or "."
        kept = own.model_dump(include={"setup", "image", "toolchains", "packages", "revision"})
        self._launch = Launch(command=runs, cwd=folder, **kept)
        self._shell = record.options.shell
        self.sides = Sides(forks, self._session, {"launch": self._launch, "env": False, "tunnels": False})

    @property
    def no_image(self) -> str | None:
        if self._launch.command or self._launch.image:
            return None
        language = language_of(self._file)
        what = "this kind of file" if language in (None, "other") else language
        return f"Reflexbox has no image for {what}, so nothing was run. --image gives it one of your own."

    @property
    def obstacle(self) -> str | None:
        """Why no reproduction can be run."""
        return self.no_image or (None if self._shell else "The review ran without --shell, so nothing was run.")

    async def fork(self, files: Tree, grants: list[Grant]) -> Session:
        state = await states.pin(self._session.vault, files)
        return await self._forks.fork(self._session, throwaway=True, state=state, grants=grants, **self.sides.options)

    async def files_of(self, reproduction: Reproduction | None) -> Tree:
        texts = reproduction.files if reproduction else {}
        contents = [(name, Content(PLAIN, text.encode())) for name, text in texts.items()]
        return await states.add(self._session.vault, contents) if contents else {}

    async def run(self, files: Tree, command: str, seconds: float) -> tuple[Outcome, list[str]]:
        """How the command ends in a fresh fork, and which of the files it changed."""
        async with self.sides.open(files, baseline=True) as side:
            outcome = await side.run(command, seconds)
            after = await states.capture(side.fork, files)
        return outcome, [name for name in differing(files, after.files) if name in files]

    async def replay(self, project: Tree, reproduction: Reproduction) -> Replay:
        """The only source of "reproduced"."""
        files = project | await self.files_of(reproduction)
        outcome, changed = await self.run(files, reproduction.command, REPRODUCTION_SECONDS)
        flaw = _flaw(outcome, reproduction.expect, [readable(name) for name in changed if name in project])
        if flaw and outcome.not_installed:
            flaw += f" The dependencies were not installed: {clip(outcome.not_installed, 500)}"
        outcome.output = clip(outcome.output, OUTPUT_BYTES)
        reason = flaw or "Reflexbox ran the command in a fresh sandbox, and it failed with the expected text."
        return Replay(reproduced=not flaw, reason=reason, outcome=outcome)


def _flaw(outcome: Outcome, expect: str, changed: list[str]) -> str | None:
    if outcome.exit_code is None:
        return "The command timed out, which proves nothing. To show a hang, use `timeout 10 ...`."
    if outcome.exit_code == 0:
        return "The command passes."
    if changed:
        return f"The command changed the project's own {some(changed)}, so its failure proves nothing."
    if outcome.exit_code in NOT_STARTED or NOTHING_RAN.search(outcome.output):
        return "The command, or the test that it names, could not be started."
    return None if expect in outcome.output else "The command fails, but without the expected text."
