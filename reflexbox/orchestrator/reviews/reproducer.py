"""The forks that a review works in, and what the product itself runs in them."""

from reflexbox.files.trees import PLAIN, Content, Tree
from reflexbox.models.reviews import Replay, Reproduction
from reflexbox.models.sessions import Grant, Launch
from reflexbox.orchestrator.changes import states
from reflexbox.orchestrator.launching.forks import Forks
from reflexbox.orchestrator.proofs.prover import Claim, Prover
from reflexbox.orchestrator.proofs.sides import Sides
from reflexbox.orchestrator.proofs.wording import not_set_up
from reflexbox.orchestrator.reviews.record import ReviewRecord
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.text.rendering import clip
from reflexbox.review.stacks import language_of, runner_of

REPRODUCTION_SECONDS = 180
OUTPUT_BYTES = 6000


class Reproducer:
    """Sandboxes with the toolchain and dependencies for one `file`, and none of the session's variables or tunnels."""

    def __init__(self, forks: Forks, record: ReviewRecord, file: str) -> None:
        self._forks, self._session, self._file = forks, record.session, file
        own = record.options.launch or record.session.launch
        runs, folder = runner_of(file), file.rpartition("/")[0] or "."
        kept = own.model_dump(include={"setup", "image", "toolchains", "packages", "revision", "as_of"})
        self._launch = Launch(command=runs, cwd=folder, **kept)
        self._shell = record.options.shell
        self.sides = Sides(forks, self._session, apart=self._launch)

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
        return await self._forks.fork(self._session, throwaway=True, state=state, grants=grants, apart=self._launch)

    async def files_of(self, reproduction: Reproduction | None) -> Tree:
        texts = reproduction.files if reproduction else {}
        contents = [(name, Content(PLAIN, text.encode())) for name, text in texts.items()]
        return await states.add(self._session.vault, contents) if contents else {}

    async def replay(self, project: Tree, reproduction: Reproduction) -> Replay:
        """The only source of "reproduced"."""
        claim = Claim(reproduction.command, reproduction.expect, REPRODUCTION_SECONDS)
        flaw, outcome = await Prover(self.sides).reproduce(claim, project, await self.files_of(reproduction))
        flaw = flaw and flaw + not_set_up(outcome)
        outcome.output = clip(outcome.output, OUTPUT_BYTES)
        reason = flaw or "Reflexbox ran the command in a fresh sandbox, and it failed with the expected text."
        return Replay(reproduced=not flaw, reason=reason, outcome=outcome)
