import pytest

from reflexbox.files.trees import EXECUTABLE, PLAIN, Content
from reflexbox.orchestrator.settings import ServerSettings
from reflexbox.orchestrator.store.tables import new_id
from reflexbox.orchestrator.store.vault import FEW_FILES, SYNCED, Vault


@pytest.mark.anyio
async def test_an_amended_state_is_the_one_that_saving_it_whole_gives():
    vault = Vault(new_id(), ServerSettings())
    old = await vault.keep((name, Content(PLAIN, b"old")) for name in ("kept", 'a/"é\n', "gone/deep/x"))
    new = await vault.keep([('a/"é\n', Content(EXECUTABLE, b"new"))])
    await vault.move(SYNCED, await vault.save(old))
    assert await vault.amend(SYNCED, new | {"gone/deep/x": None}) == await vault.save(new | {"kept": old["kept"]})
    assert await vault.amend(SYNCED, dict.fromkeys(old)) == await vault.save({})


@pytest.mark.anyio
async def test_a_large_tree_that_is_saved_again_after_a_prune_can_be_read():
    vault = Vault(new_id(), ServerSettings())
    old = await vault.keep((f"part/{number}", Content(PLAIN, b"old")) for number in range(FEW_FILES + 1))
    await vault.move(SYNCED, state := await vault.save(old))
    for edits in (b"one", b"one"), (b"one", b"two"):
        for text in edits:
            await vault.tree(state)
            new = old | await vault.keep([("part/0", Content(PLAIN, text))])
            assert await Vault(vault.folder.name, ServerSettings()).tree(await vault.save(new)) == new
        await vault.collect()
