"""Changes to people, carried through to what they have open and under way."""

import secrets

from sqlalchemy import ColumnElement, and_, delete, or_, select, true, update

from reflexbox.models.people import Shared, UserChange
from reflexbox.orchestrator.fixes.manager import Fixes
from reflexbox.orchestrator.fixes.tables import FixRow
from reflexbox.orchestrator.people.permits import Permits
from reflexbox.orchestrator.people.settings import SignInSettings
from reflexbox.orchestrator.people.tokens import Tokens
from reflexbox.orchestrator.people.users import Identity, Users
from reflexbox.orchestrator.policy.settings import PolicySettings
from reflexbox.orchestrator.reviews.manager import Reviews
from reflexbox.orchestrator.reviews.tables import ReviewRow
from reflexbox.orchestrator.runs.manager import Runs
from reflexbox.orchestrator.runs.tables import RunRow
from reflexbox.orchestrator.sessions import guests
from reflexbox.orchestrator.sessions.lease import Leases
from reflexbox.orchestrator.sessions.manager import Sessions
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.callers import Caller
from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.tables import SessionRow, ShareRow, UserRow
from reflexbox.orchestrator.watches.table import WatchRow


class People:
    def __init__(
        self,
        db: Database,
        policy: PolicySettings,
        leases: Leases,
        sessions: Sessions,
        runs: Runs,
        reviews: Reviews,
        fixes: Fixes,
    ) -> None:
        self._db, self._policy, self._leases = db, policy, leases
        self._sessions, self._runs, self._reviews, self._fixes = sessions, runs, reviews, fixes
        self.settings = SignInSettings.load()
        self.users = Users(self._db)
        self.tokens = Tokens(self._db, self.settings.sign_in_days)
        self.permits = Permits(self._db)

    async def change(self, by: Caller, name: str, change: UserChange) -> UserRow:
        user = self.users.change(by.user_id, self.users.get(name), change)
        shared = select(ShareRow.session_id).filter_by(user_id=user.id)
        theirs = or_(SessionRow.owner_id == user.id, SessionRow.id.in_(shared))
        if user.disabled:
            self._end_work(user)
            # A link's proof takes in the session's id, so one key serves all.
            self._db.execute(update(SessionRow).where(theirs).values(preview_key=secrets.token_hex(32)))
        self._refresh(theirs)
        await self.permits.check()
        return user

    async def admit(self, who: Identity) -> UserRow:
        user = self.users.admit(who, self.settings)  # which may change their role
        self._refresh(SessionRow.owner_id == user.id)
        await self.permits.check()
        return user

    async def share(self, by: Caller, session: Session, name: str, access: Shared | None) -> None:
        user = self.users.get(name)
        guests.change(self._db, self._policy, session, by, user, access)
        if access != "control" and not user.admin:
            self._end_work(user, session.id)
        await self.permits.check()

    async def reconcile(self) -> None:
        """Take in what time or another orchestrator has changed."""
        if self._db.shared:
            self._refresh(SessionRow.id.in_(self._leases.held))
        await self.permits.check()

    def _end_work(self, user: UserRow, session_id: str | None = None) -> None:
        """The agent acts for whoever asked it, set the watch or began the review, so that ends with their right to."""

        def theirs(table: type[ReviewRow | FixRow | WatchRow | RunRow]) -> ColumnElement[bool]:
            return and_(table.user_id == user.id, table.session_id == session_id if session_id else true())

        for review in self._reviews.where(theirs(ReviewRow)):
            self._reviews.call_off(review)
        for fix in self._fixes.where(theirs(FixRow)):
            self._fixes.call_off(fix)
        self._db.execute(delete(WatchRow).where(theirs(WatchRow)))
        self._runs.cancel_all(theirs(RunRow))

    def _refresh(self, which: ColumnElement[bool]) -> None:
        """A live session keeps a copy of its preview key and of its owner's role."""
        query = select(SessionRow.id, SessionRow.preview_key, UserRow.admin).join(UserRow).where(which)
        stored = {row.id: row for row in self._db.rows(query)}
        for session in self._sessions.where(SessionRow.id.in_(stored)):
            session.row.owner.admin = stored[session.id].admin
            if session.row.preview_key != stored[session.id].preview_key:
                session.row.preview_key = stored[session.id].preview_key
                session.update()
