"""Who holds a lock, however it was taken, and what is a deadlock and what is not."""

import pytest

from tests.support.commands import PATIENT
from tests.support.diagnoses import places

PYTHON = {
    "tried.py": """
        import threading, time
        lock = threading.Lock()
        def owner():
            with lock:
                time.sleep(100)
        def poller():
            if not lock.acquire(timeout=.01):
                time.sleep(100)
                return
            lock.release()
        def waiter():
            with lock: pass
        for f in owner, poller, waiter:
            threading.Thread(target=f, name=f.__name__).start()
            time.sleep(.1)
    """,
    "counted.py": """
        import threading, time
        slots = threading.Semaphore(2)
        def consumer():
            time.sleep(100)
            slots.release()
        def producer():
            slots.acquire()
            slots.acquire()
            slots.acquire()
            print('finished')
        threading.Thread(target=consumer).start()
        producer()
    """,
    "timed.py": """
        import threading, time
        lock = threading.Lock()
        def worker():
            with lock:
                print('worked')
        with lock:
            t = threading.Thread(target=worker, name='worker')
            t.start()
            t.join(timeout=100)
        t.join()
    """,
    "managed.py": """
        import threading, time, contextlib
        lock = threading.Lock()
        @contextlib.contextmanager
        def transaction():
            with lock:
                yield
        def save():
            with transaction():
                pass
        with transaction():
            save()
    """,
    "async_managed.py": """
        import asyncio, contextlib
        A, B = asyncio.Lock(), asyncio.Lock()
        @contextlib.asynccontextmanager
        async def locked(lock):
            async with lock:
                yield
        async def one():
            async with locked(A):
                await asyncio.sleep(.1)
                async with locked(B):
                    pass
        async def two():
            async with locked(B):
                await asyncio.sleep(.1)
                async with locked(A):
                    pass
        async def main():
            async with asyncio.TaskGroup() as g:
                g.create_task(one(), name='one'); g.create_task(two(), name='two')
        asyncio.run(main())
    """,
    "iterated.py": """
        import threading
        class Store:
            def __init__(self):
                self.lock = threading.Lock()
                self.d = {'a': 1}
            def keys(self):
                with self.lock:
                    yield from list(self.d)
            def delete(self, k):
                with self.lock:
                    del self.d[k]
        s = Store()
        for k in s.keys():
            s.delete(k)
    """,
    "forked.py": """
        import multiprocessing as mp, time
        def job(first, second):
            with first:
                time.sleep(.2)
                with second:
                    pass
        if __name__ == '__main__':
            a, b = mp.Lock(), mp.Lock()
            ps = [mp.Process(target=job, args=x) for x in ((a, b), (b, a))]
            for p in ps: p.start()
            for p in ps: p.join()
    """,
    "looped.py": """
        import threading, time
        a, b = threading.Lock(), threading.Lock()
        def take(locks):
            for lock in locks:
                lock.acquire()
                time.sleep(.1)
        threading.Thread(target=take, args=([a, b],), name='ab').start()
        threading.Thread(target=take, args=([b, a],), name='ba').start()
    """,
    "pooled.py": """
        from concurrent.futures import ThreadPoolExecutor
        pool = ThreadPoolExecutor(2)
        import time
        def leaf(n): return n
        def outer(n):
            time.sleep(.1)
            return pool.submit(leaf, n).result()
        print(list(pool.map(outer, range(2))))
    """,
    "gathered.py": """
        import asyncio
        a, b = asyncio.Lock(), asyncio.Lock()
        async def inner():
            async with a:
                pass
        async def main():
            async with a:
                await asyncio.gather(inner(), inner())
        asyncio.run(main())
    """,
    "submitted.py": """
        import threading
        from concurrent.futures import ThreadPoolExecutor
        lock = threading.Lock()
        def job():
            with lock: pass
        with ThreadPoolExecutor() as pool:
            with lock:
                pool.submit(job).result()
    """,
    "stacked.py": """
        import threading, time, contextlib
        a, b = threading.RLock(), threading.RLock()
        def run(first, second):
            with contextlib.ExitStack() as s:
                s.enter_context(first)
                time.sleep(.1)
                s.enter_context(second)
        threading.Thread(target=run, args=(a, b)).start()
        run(b, a)
    """,
    "paged.py": """
        def pages():
            cursor = 0
            while cursor < 10:
                yield cursor
                cursor = min(cursor + 1, 5)
        for page in pages():
            sum(range(100_000))
    """,
    "filed.py": """
        import fcntl
        def save():
            with open('/tmp/x.lock', 'w') as f:
                fcntl.flock(f, fcntl.LOCK_EX)
                backup()
        def backup():
            with open('/tmp/x.lock', 'w') as g:
                fcntl.flock(g, fcntl.LOCK_EX)
        save()
    """,
    "abandoned.py": """
        import threading
        lock, kept = threading.Lock(), []
        def rows():
            with lock:
                yield 1
        kept.append(rows())
        next(kept[0])
        lock.acquire()
    """,
    "main.py": "",
}
GO = {
    "go.mod": "module locks\ngo 1.23\n",
    "main.go": "package main\nfunc main() {}\n",
    "helper/main.go": """
        package main
        import ("sync"; "time")
        type DB struct{ mu sync.Mutex }
        func (d *DB) finish() { d.mu.Unlock() }
        func (d *DB) Flush() {
            d.mu.Lock()
            d.finish()
            time.Sleep(time.Hour)
        }
        func (d *DB) Compact() {
            d.mu.Lock()
            defer d.mu.Unlock()
            time.Sleep(time.Hour)
        }
        func main() {
            d := &DB{}
            go d.Flush()
            time.Sleep(20*time.Millisecond)
            go d.Compact()
            time.Sleep(20*time.Millisecond)
            d.mu.Lock()
        }
    """,
    "handoff/main.go": """
        package main
        import ("sync"; "time")
        var mu sync.Mutex
        func save() {
            mu.Lock()
            go func() {
                defer mu.Unlock()
                time.Sleep(time.Hour)
            }()
            mu.Lock()
            println("finished")
            mu.Unlock()
        }
        func main() { save() }
    """,
    "cond/main.go": """
        package main
        import ("sync"; "time")
        var mu sync.Mutex
        var cond = sync.NewCond(&mu)
        var ready bool
        func consumer() {
            mu.Lock()
            defer mu.Unlock()
            for !ready {
                cond.Wait()
            }
        }
        func hog() {
            cond.L.Lock()
            time.Sleep(time.Hour)
            cond.L.Unlock()
        }
        func producer() {
            mu.Lock()
            ready = true
            mu.Unlock()
            cond.Signal()
        }
        func main() {
            go consumer()
            time.Sleep(50*time.Millisecond)
            go hog()
            time.Sleep(50*time.Millisecond)
            producer()
        }
    """,
    "embed/main.go": """
        package main
        import ("sync"; "time")
        type S struct{ sync.Mutex }
        func (s *S) Close() {
            s.Lock()
            defer s.Unlock()
            var wg sync.WaitGroup
            wg.Add(1)
            go func() {
                defer wg.Done()
                s.Lock()
                s.Unlock()
            }()
            wg.Wait()
        }
        func main() {
            go (&S{}).Close()
            time.Sleep(time.Hour)
        }
    """,
    "crossed/main.go": """
        package main
        import "time"
        var jobs, results = make(chan int), make(chan int)
        func work() {
            for job := range jobs {
                results <- job
            }
        }
        func feed() {
            for job := range 3 {
                jobs <- job
            }
            for range 3 {
                <-results
            }
        }
        func main() {
            go work()
            go feed()
            time.Sleep(time.Hour)
        }
    """,
    "drained/main.go": """
        package main
        import "time"
        var asks, answers = make(chan int), make(chan int)
        func answer() {
            for ask := range asks {
                answers <- ask
            }
        }
        func ask() {
            asks <- 1
            asks <- 2
            <-answers
        }
        func main() {
            go answer()
            go ask()
            time.Sleep(time.Hour)
            <-answers
        }
    """,
    "ordered/main.go": """
        package main
        import ("sync"; "time")
        type Shard struct{ mu sync.Mutex }
        func move(from, to *Shard) {
            from.mu.Lock()
            defer from.mu.Unlock()
            time.Sleep(100 * time.Millisecond)
            to.mu.Lock()
            defer to.mu.Unlock()
        }
        func main() {
            shards := []*Shard{{}, {}, {}}
            shards[2].mu.Lock()
            go move(shards[1], shards[2])
            go move(shards[0], shards[1])
            time.Sleep(time.Hour)
        }
    """,
    "shared/main.go": """
        package main
        import ("sync"; "time")
        var calls = map[string]*sync.WaitGroup{}
        func do(key string, work func()) {
            if call, ok := calls[key]; ok {
                call.Wait()
                return
            }
            call := new(sync.WaitGroup)
            call.Add(1)
            calls[key] = call
            work()
            call.Done()
        }
        func token() {
            do("token", func() { time.Sleep(time.Hour) })
        }
        func main() {
            go token()
            time.Sleep(200 * time.Millisecond)
            do("user", token)
        }
    """,
    "returns/main.go": """
        package main
        import "time"
        func result(future chan int) int {
            return <-future
        }
        func main() {
            go time.Sleep(time.Hour)
            result(make(chan int))
        }
    """,
    "selects/main.go": """
        package main
        import "time"
        type job struct{ id int }
        var jobs, stop, inner = make(chan job), make(chan int), make(chan int)
        func main() {
            go time.Sleep(time.Hour)
            select {
            // the usual way
            case jobs <- job{
                id: 1,
            }:
                select {
                case <-inner:
                }
            case <-stop:
            }
        }
    """,
    "once/main.go": """
        package main
        import ("sync"; "time")
        var once sync.Once
        func config() {
            once.Do(func() {
                logger()
            })
        }
        func logger() {
            config()
        }
        func main() {
            go config()
            time.Sleep(time.Hour)
        }
    """,
}


@pytest.fixture(scope="module")
def python(start_shared):
    return start_shared(PYTHON, "--shell", "main.py")


@pytest.fixture(scope="module")
def go(start_shared):
    return start_shared(GO, "--shell", "main.go")


@pytest.mark.parametrize(
    ("name", "finding"),
    [
        ("tried", "Blocked: thread owner waits at tried.py:5, while it holds `lock`"),
        ("counted", "waits at counted.py:4, while it has yet to release `slots`"),
        ("timed", "Deadlock, until a timeout: "),
        ("managed", "Deadlock: transaction holds `lock` and waits for `lock`."),
        ("async_managed", "Deadlock: locked holds `lock` and waits for `lock`, in each of 2."),
        ("iterated", "Deadlock: delete holds `self.lock` and waits for `self.lock`."),
        ("abandoned", "Blocked: generator rows waits (to be resumed or closed) at abandoned.py:5"),
        ("forked", "Deadlock: job holds `first` and waits for `second`, in each of 2."),
        ("looped", "Deadlock: take holds `lock` and waits for `lock`, in each of 2."),
        ("pooled", "Deadlock: outer waits for Future, not yet started, in each of 2."),
        ("gathered", "main holds `a` and waits for its tasks"),
        ("submitted", "<module> holds `lock` and waits for Future"),
        ("stacked", "Deadlock: run holds `first` and waits for `second`, in each of 2."),
        ("filed", "File lock: /tmp/x.lock is held by its own process"),
    ],
)
def test_python(python, name, finding):
    assert finding in python.call("diagnose", symptom="stuck", command=f"python {name}.py", seconds=2).data["finding"]


def test_an_endless_generator_is_found_from_the_loop_that_takes_its_items(python):
    found = python.call("diagnose", symptom="stuck", command="python paged.py", seconds=2).data
    assert "paged.py:5" in places(found)[:3]


@pytest.mark.parametrize(
    ("name", "finding"),
    [
        ("helper", "at helper/main.go:13, while it holds `d.mu`"),
        ("handoff", "at handoff/main.go:8, while it has yet to release `mu`"),
        ("cond", "at cond/main.go:15, while it holds `cond.L`"),
        ("embed", "main.(*S).Close holds `s` and waits for `wg`"),
        ("crossed", "Deadlock: main.work waits for `results`; main.feed waits for `jobs`."),
        ("drained", "Waiting: "),
        ("ordered", "Blocked: goroutine 1 waits in time.Sleep at ordered/main.go:16, while it holds `shards[2].mu`"),
        ("shared", "waits in time.Sleep at shared/main.go:16."),
        ("returns", "waits for `future` (a receive)"),
        ("selects", "waits for one of `jobs`, `stop` at"),
        ("once", "Deadlock: main.config holds `once` and waits for `once`."),
    ],
)
def test_go(go, name, finding):
    assert finding in go.call("diagnose", symptom="stuck", command=f"go run ./{name}", seconds=2).data["finding"]


NODE = {
    "main.js": "",
    "build.js": """
        const { execSync } = require("child_process");
        execSync("true");
        execSync("sleep 100");
    """,
    "parse.test.js": """
        const { test } = require("node:test");
        function parse(text) {
          throw new Error("invalid number");
        }
        test("rejects letters", () => require("assert").throws(() => parse("abc")));
        test("accepts fractions", { todo: true }, () => require("assert").ok(false, "not written yet"));
        test("accepts negatives", () => parse("-7"));
    """,
}


def test_node_in_a_synchronous_child_and_an_error_that_another_test_expected(start):
    session = start(NODE, "--shell", "main.js")
    found = session.call("exec_shell", command="node build.js", timeout=3000).data["evidence"]
    assert found["finding"] == "Blocked: Node's event loop waits for `sleep 100` to end."
    assert places(found)[0] == "build.js:3"
    text = session.text("exec_shell", command="node --test parse.test.js", timeout=PATIENT)
    assert 'text = "-7"' in text and 'text = "abc"' not in text
    assert "It fails with Error: invalid number" in text


RUST = {
    "Cargo.toml": 'package = { name = "locks", edition = "2021" }\ndependencies = { parking_lot = "0.12" }\n',
    "src/lib.rs": """
        use std::{sync::*, thread::*, time::Duration};
        static STOCK: Mutex<u8> = Mutex::new(0);
        #[test]
        fn joins() {
            let _held = STOCK.lock().unwrap();
            let worker = spawn(|| *STOCK.lock().unwrap() += 1);
            worker.join().unwrap();
        }
        #[test]
        fn branches() {
            let held = STOCK.lock().unwrap();
            if *held > 0 {
                drop(held);
                return;
            }
            *STOCK.lock().unwrap() += 1;
        }
        fn finish(_: MutexGuard<u8>) {}
        #[test]
        fn passes() {
            let held = STOCK.lock().unwrap();
            finish(held);
            spawn(|| {
                let _held = STOCK.lock().unwrap();
                sleep(Duration::from_secs(600));
            });
            while STOCK.try_lock().is_ok() {}
            *STOCK.lock().unwrap() += 1;
        }
        #[test]
        fn parks() {
            let ledger = parking_lot::Mutex::new(0);
            let _held = ledger.lock();
            *ledger.lock() += 1;
        }
    """,
}


@pytest.fixture(scope="module")
def rust(start_shared):
    session = start_shared(RUST, "--shell", ".")
    session.sh("cargo test --no-run", timeout=600_000)
    return session


@pytest.mark.parametrize(
    ("name", "finding"),
    [
        ("joins", "Deadlock: locks::joins holds `STOCK` and waits for `worker`; "),
        ("branches", "Deadlock: locks::branches holds `STOCK` and waits for `STOCK`."),
        ("passes", "at src/lib.rs:25, while it holds `STOCK`, which 1 more wait for."),
        ("parks", "Deadlock: locks::parks holds `ledger` and waits for `ledger`."),
    ],
)
def test_rust(rust, name, finding):
    reply = rust.call("diagnose", symptom="stuck", command=f"cargo test --lib {name}", seconds=2)
    assert finding in reply.data["finding"]
