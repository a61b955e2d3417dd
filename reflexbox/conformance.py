"""Lets mypy see both ends of each call to a supervisor. The product never imports this."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, Concatenate, ParamSpec, TypeVar

from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.sessions.requests import Method
from reflexbox.sandbox.box import Box
from reflexbox.sandbox.calls import (
    app,
    box,
    crashes,
    data,
    debug,
    dependencies,
    diagnosis,
    files,
    guard,
    history,
    inside,
    logs,
    outside,
    plan,
    ports,
    repository,
    services,
    shell,
    stock,
    terminal,
    waiting,
    watches,
    workspace,
)
from reflexbox.wire.channel import Channel

P = ParamSpec("P")
T = TypeVar("T")
Handler = Callable[Concatenate[Box, Channel, P], Awaitable[T]]
Json = dict[str, Any]

HANDLERS: dict[str, object] = {}


def _plain(method: Method[P, T]) -> Callable[[Handler[P, T]], None]:
    """Its handler returns the declared reply itself."""
    return partial(HANDLERS.__setitem__, method.name)


def _model(method: Method[P, Any]) -> Callable[[Handler[P, Json | Sequence[Json | None] | None]], None]:
    """Its handler returns the JSON of the declared models, which the orchestrator validates."""
    return partial(HANDLERS.__setitem__, method.name)


_model(calls.box_greet)(box.greet)
_plain(calls.box_stand_by)(box.stand_by)
_plain(calls.box_events)(box.events)
_plain(calls.workspace_scan)(workspace.scan)
_plain(calls.workspace_identify)(workspace.identify)
_plain(calls.workspace_find)(workspace.find)
_plain(calls.workspace_send)(workspace.send)
_plain(calls.workspace_receive)(workspace.receive)
_plain(calls.workspace_hold)(workspace.hold)
_plain(calls.workspace_holding)(workspace.holding)
_plain(calls.workspace_receive_over)(workspace.receive_over)
_plain(calls.history_receive)(history.receive)
_plain(calls.repository_clone)(repository.clone)
_model(calls.files_read)(files.read)
_plain(calls.files_write)(files.write)
_plain(calls.files_edit)(files.edit)
_model(calls.files_entries)(files.entries)
_model(calls.files_search)(files.search)
_model(calls.plan_read)(plan.read)
_model(calls.plan_adopt)(plan.adopt)
_model(calls.dependencies_survey)(dependencies.survey)
_plain(calls.dependencies_deleted)(dependencies.deleted)
_plain(calls.dependencies_fit)(dependencies.fit)
_plain(calls.dependencies_install)(dependencies.install)
_plain(calls.dependencies_is_whole)(dependencies.is_whole)
_plain(calls.dependencies_warm)(dependencies.warm)
_plain(calls.stock_shelve)(stock.shelve)
_plain(calls.stock_send)(stock.send)
_plain(calls.stock_receive)(stock.receive)
_plain(calls.stock_take)(stock.take)
_plain(calls.dependencies_conclude)(dependencies.conclude)
_plain(calls.dependencies_shortfall)(dependencies.shortfall)
_model(calls.dependencies_rebuild)(dependencies.rebuild)
_plain(calls.services_start)(services.start)
_plain(calls.services_stand_by)(services.stand_by)
_plain(calls.services_resume)(services.resume)
_plain(calls.services_migrate)(services.migrate)
_model(calls.services_states)(services.states)
_plain(calls.services_load)(services.load)
_model(calls.services_query)(services.query)
_plain(calls.data_among)(data.among)
_plain(calls.data_is_whole)(data.is_whole)
_plain(calls.data_tables)(data.tables)
_plain(calls.data_send)(data.send)
_plain(calls.data_stage)(data.stage)
_plain(calls.data_unstage)(data.unstage)
_plain(calls.data_receive)(data.receive)
_model(calls.app_start)(app.start)
_model(calls.app_built)(app.built)
_model(calls.app_settle)(app.settle)
_model(calls.app_status)(app.status)
_plain(calls.app_write)(app.write)
_model(calls.app_stop)(app.stop)
_model(calls.waiting_until)(waiting.until)
_model(calls.crashes_read)(crashes.read)
_model(calls.diagnosis_run)(diagnosis.run)
_plain(calls.diagnosis_note_edits)(diagnosis.note_edits)
_model(calls.diagnosis_of_request)(diagnosis.of_request)
_model(calls.diagnosis_of_silence)(diagnosis.of_silence)
_plain(calls.diagnosis_samples)(diagnosis.samples)
_plain(calls.ports_connect)(ports.connect)
_plain(calls.ports_reach)(ports.reach)
_plain(calls.logs_note)(logs.note)
_plain(calls.logs_next_line)(logs.next_line)
_model(calls.logs_read)(logs.read)
_model(calls.logs_search)(logs.search)
_model(calls.shell_run)(shell.run)
_model(calls.guard_run)(guard.run)
_plain(calls.terminal_run)(terminal.run)
_plain(calls.terminal_resize)(terminal.resize)
_model(calls.debug_state)(debug.state)
_model(calls.debug_move)(debug.move)
_model(calls.debug_set_breakpoints)(debug.set_breakpoints)
_model(calls.debug_remove_breakpoint)(debug.remove_breakpoint)
_model(calls.debug_stack)(debug.stack)
_model(calls.debug_variables)(debug.variables)
_model(calls.debug_evaluate)(debug.evaluate)
_plain(calls.debug_start_trace)(debug.start_trace)
_model(calls.debug_collect_trace)(debug.collect_trace)
_model(calls.debug_take_trace)(debug.take_trace)
_model(calls.debug_run_command)(debug.run_command)
_model(calls.debug_trace_command)(debug.trace_command)
_plain(calls.debug_attach)(debug.attach)
_plain(calls.inside_state)(inside.state)
_model(calls.inside_records)(inside.records)
_model(calls.inside_about)(inside.about)
_model(calls.inside_evaluate)(inside.evaluate)
_model(calls.inside_names)(inside.names)
_plain(calls.inside_attach)(inside.attach)
_model(calls.outside_list)(outside.list)
_plain(calls.outside_enable)(outside.enable)
_model(calls.outside_call)(outside.call)
_model(calls.watches_look)(watches.look)
_model(calls.watches_samples)(watches.samples)
