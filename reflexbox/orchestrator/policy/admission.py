"""Holds a session that is being made or changed to the policy."""

from sqlalchemy import func, orm, select

from reflexbox.errors import Code, Problem
from reflexbox.images.catalog import Toolchain
from reflexbox.orchestrator.policy import quotas, terms
from reflexbox.orchestrator.policy.settings import PolicySettings
from reflexbox.orchestrator.store.tables import SessionRow, UserRow


def allows_local(sql: orm.Session, policy: PolicySettings) -> bool:
    """A local sandbox can read the owner's token and everyone's files."""
    return policy.shared_local_runtime or sql.scalar(select(func.count(UserRow.id)).where(~UserRow.disabled)) == 1


def admit(sql: orm.Session, policy: PolicySettings, row: SessionRow) -> None:
    """Call it in the transaction that adds the row, and before that."""
    if row.runtime == "local" and not row.throwaway and not allows_local(sql, policy):
        raise Problem(Code.DENIED, "The local runtime is off on a shared server. Use --runtime docker.")
    if not sql.scalar(select(UserRow.admin).filter_by(id=row.owner_id).with_for_update(key_share=True)):
        image = row.launch.get("image")
        terms.check(policy, grants=row.grants, image=image, allow_hosts=row.allow_hosts, reach=row.reach)
        terms.check(policy, services=row.launch.get("services", ()))
        if not row.throwaway:
            quotas.check_count(sql, policy, row.owner_id)


def check_wake(policy: PolicySettings, row: SessionRow) -> None:
    """What is checked again each time, since a session can outlast its owner's role."""
    image = row.launch.get("image")
    if image and row.runtime == "local":
        raise Problem(Code.DENIED, "--image needs a runtime with containers.")
    if not row.owner.admin:
        held = Toolchain(additions=tuple(row.launch.get("additions", ())))
        terms.check(policy, image=image, packages=held.packages, services=map(str, held.services))
        if row.runtime == "local" and not policy.shared_local_runtime:
            raise Problem(Code.DENIED, "The local runtime is off on a shared server.")
