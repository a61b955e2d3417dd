"""Why a program hangs, crawls, grows or fails. `looks/` take samples in one shape, and `digests/` read them.

A probe is ordered by the file `$SOCKET.$REFLEXBOX_TREE`, which holds `NUMBER SYMPTOM PHASE ROOT`. It reads the file as
it starts, and on SIGURG. In the phase `watch` it starts to measure, and in `look` it reports. Python first waits while
a file of that name with `.hold` exists, so that py-spy sees a command from its start. A probe answers with messages
`{"kind": "sight", "tree": ..., "pid": ...}`: one at once, any more that it likes, and a last with `"done": 1`. Each may
hold lists of these, in which FRAME and ERROR are those of `sandbox/crashes`:

    waiters    {"kind": "thread", "name": "worker-1", "frames": [FRAME],
                "thread": 12, "busy": 1, "state": "chan send",        its id in the kernel; what the runtime says of it
                "idle": 1, "keeps": 1,                                it waits for others; it keeps Node alive
                "request": "/orders/7", "on_loop": 1,                 the path that it serves; it holds up an event loop
                "serves": 1,                                          a request of net/http's
                "queued": 2,                                          jobs that wait for a worker of its pool
                "needs": [KEY], "either": 1,                          it goes on once all of these do, or any
                "loop": KEY,                                          of a task: the thread that must run it
                "is": [KEY],                                          what others wait on, to wait for this one
                "waits": {"key": KEY, "name": "self.lock", "type": "Lock", "lock": 1, "file": ..., "line": ...,
                          "jammed": 1, "timed": 1},                   it cannot write; the wait has a time limit
                "holds": [{"key": KEY, "name": "ledger", "file": ..., "line": ...,
                           "loose": 1, "given": 1,                    it only takes the lock; it only gives it back
                           "at": 824634}]}                            its address, if its key is a name; in waits too
    transactions   {"last": "UPDATE ...", "state": "in a transaction"}   of a connection that may have SQLite's lock
    missed     {"file": ..., "line": ..., "event": "end", "of": "Socket"}   listens, after the event's last emitting
    caches     {"file": ..., "line": ..., "hits": 0, "misses": 90, "limit": 32, "unequal": "Key"}   of a decorator
    samples    {"frames": [FRAME], "cpu": 5000, "wait": 0,            in microseconds
                "still": 1}                                           it has not moved since the watch began
    repeats    {"frames": [FRAME], "count": 300, "text": "SELECT ...", "plan": "SCAN orders",
                "shape": "SELECT ...",                                of a query: its text less its values
                "test": "test_total"}                                 with `fails`, the last ones, in order
    sites      {"frames": [FRAME], "bytes": 4096, "count": 2,         made since the watch began, and still alive
                "steady": 1,                                          in the place of older data
                "of": "task", "name": "scope"}                        more that wait there, blocks never left, or "open"
    keepers    {"chain": "app.cache.items", "type": "dict", "bytes": 4096, "count": 2, "of": "Order",
                "locals": [{"name": "One of them", "value": "'a'"}],  what its members look like
                "unequal": "Key",                                     a class whose instances look alike, but are not
                "holds_key": "owner",                                 the field by which a value keeps its weak key
                "linked": 1}                                          the chain's last name goes on and on
    balances   {"net": 4096, "replaced": 0,                           new bytes, apart from those that replace others
                "exact": 1}                                           the whole heap was seen
    modules    {"file": ...}                                          each of the project's that the process has loaded
    trail      {"file": ..., "line": ..., "ago": 4900}                when each line last ran, in ms; the latest last
    runs       {"test": "test_total", "failed": 1, "lines": {FILE: [LINE]},   in the order in which they first ran
                "times": {FILE: [3]},                                 how often each of them did
                "part": 1,                                            of a process that the test has started
                "gaps": 1}                                            other lines may have run too
    returns    {"test": "test_total", "file": ..., "start": 3, "function": "total",       before a test failed
                "calls": [{"line": 9, "locals": [...],                where it returned; its result is the first local
                           "first": [LINE], "frames": [FRAME]}],      lines that no earlier call ran; its callers
                "more": 1, "late": 1}                                 later calls are left out; so are objects
    turns      {"frames": [FRAME], "times": 3}                        the last of a line that was asked for
    swallowed  {"error": ERROR, "count": 2, "reached": FRAME, "test": "test_total"}
    unseen     a sentence on what could not be measured

With `stuck` and `growing`, `runs` and `swallowed` tell what happened during the watch.
Only `frames` is needed of a waiter. A frame of a profiler that knows functions but not lines has `"about": 1`.
One whose line may be a little early has its function's `"start"`.
"""
