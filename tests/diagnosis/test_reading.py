"""What the digests read from source, given what was seen. `@seen` marks where, and `@cause` the line to be named."""

import pytest

from reflexbox.sandbox.diagnosis.digests import fails, growing, slow, stuck, title
from reflexbox.sandbox.diagnosis.digests.origins import Origins
from reflexbox.sandbox.diagnosis.digests.pitfalls import pitfall
from reflexbox.sandbox.diagnosis.evidence import PLAIN_TEST
from reflexbox.sandbox.diagnosis.looks.goroutines import as_waiter
from reflexbox.sandbox.diagnosis.project import Project
from reflexbox.sandbox.diagnosis.sight import Sight
from reflexbox.sandbox.diagnosis.source import function_name
from tests.support.machine import write_files


@pytest.fixture
def ranks(tmp_path):
    """Where the cause comes among the suspects of a sight that is made from the frames that were seen."""

    def rank(digest, name, source, sight):
        lines = (write_files(tmp_path, {name: source}) / name).read_text().splitlines()
        seen, [cause] = ([n for n, text in enumerate(lines, 1) if mark in text] for mark in ("@seen", "@cause"))
        frames = [{"file": str(tmp_path / name), "line": line} for line in seen]
        found = digest.digest(sight(frames), Project(tmp_path, tmp_path, {}))
        return [each["line"] for each in found.suspects].index(cause) + 1

    return rank


def querying(count, text):
    return lambda frames: Sight(
        samples=[{"frames": frames, "cpu": 10**6}], repeats=[{"frames": frames, "count": count, "text": text}]
    )


FAILURES = {
    "field.py": """
        def label(user):
            head = user.name.title()
            return head + user.code.upper()  # @seen
        class User:
            def __init__(self, name, code):
                self.name = name
                self.code = code
        def load(row):
            name = row["name"].strip()
            code = row.get("zip")  # @cause
            return User(name, code)
    """,
    "argument.js": """
        function shout(prefix, word) {
          return prefix + word.upper; // @seen
        }
        function main(words) {
          const prefix = words[0] + "!";
          const last = words[words.length]; // @cause
          shout(prefix, last); // @seen
        }
    """,
    "receiver.go": """
        func (i *Index) Add(word string) {
            i.words[word] = 1 // @seen
        }
        func main() {
            index := &Index{name: "a"} // @cause
            index.Add(first) // @seen
        }
    """,
    "default.py": """
        class Cart:
            def __init__(self, items=[]):  # @cause
                self.items = items
        def last(cart):
            at = len(cart.items) - 1
            return cart.items[at].upper()  # @seen
        last(Cart())  # @seen
    """,
    "shared.py": """
        DEFAULTS = {"unit": "kg"}
        def load():
            return DEFAULTS  # @cause
        def unit(name):
            key = name.strip()
            return load().get(key).upper()  # @seen
    """,
    "spelling.js": """
        const user = (row) => ({ zipcode: row[0] + row[1] }); // @cause
        function label(rows) {
          const first = user(rows[0]);
          return first.zipCode.upper; // @seen
        }
    """,
    "unawaited.js": """
        async function fetchName(id) {
          return names.get(id + 1);
        }
        function shout(id) {
          const name = fetchName(id); // @cause
          return name.upper; // @seen
        }
    """,
    "handed.py": """
        def parse(text):
            return text.split(".")[1:]  # @cause
        def newest(releases):
            return min(map(parse, releases)).upper()  # @seen
    """,
    "table.py": """
        UNITS = {
            "kg": "kilo",
            "lb": None,  # @cause
        }
        def unit(key):
            return UNITS[key].upper()  # @seen
        unit("lb")  # @seen
    """,
    "opened.py": """
        def first(path):
            with open(path, encoding="ascii") as file:  # @cause
                return file.upper()  # @seen
    """,
    "answer.py": """
        def view(course):
            return {"state": course.seats - 1}  # @cause
        def check(client):
            return client.get("/").json()["state"].upper()  # @seen
    """,
    "part.py": """
        ROLES = {"reader": ["read"]}
        def rights(role):
            granted = ROLES[role]  # @cause
            granted += ["write"]
            return granted[0].upper()  # @seen
    """,
    "result.go": """
        func share(total int, text string) int {
            scaled := total * 100
            return scaled / parse(text) // @seen
        }
        func parse(text string) int {
            count, _ := strconv.Atoi(text) // @cause
            return count
        }
    """,
}


@pytest.mark.parametrize("name", FAILURES)
def test_a_failure_is_traced_to_where_its_value_came_from(ranks, name):
    message = "integer divide by zero" if name.endswith(".go") else "has no attribute 'upper'"
    sight = lambda frames: Sight(failures=[{"error": {"message": message, "frames": frames}}])  # noqa: E731
    assert ranks(fails, name, FAILURES[name], sight) == 2


WAITS = {
    "early.py": """
        def place(item):
            conn = pool.acquire()  # @seen
            if not in_stock(conn, item):
                return None  # @cause
            try:
                return order(conn, item)
            finally:
                pool.release(conn)
    """,
    "fields.go": """
        func (s *Server) start() {
            s.ctx, s.halt = context.WithCancel(context.Background())
        }
        func (s *Server) serve() {
            <-s.ctx.Done() // @seen
        }
        func (s *Server) stop() {
            if s.busy {
                return // @cause
            }
            s.halt()
        }
    """,
    "seal.py": """
        def take(self):
            while not self.sealed:
                self.changed.wait()  # @seen
        def seal(self):
            self.sealed = True
            self.changed.notify()  # @cause
    """,
    "futures.py": """
        async def get(self, key):
            return await self.loading[key]  # @seen
        async def load(self, key):
            self.loading[key] = loop.create_future()
            if not key:
                return None  # @cause
            self.loading.pop(key).set_result(key)
    """,
    "contexts.go": """
        func renew(ctx context.Context) {
            <-ctx.Done() // @seen
        }
        func run(ctx context.Context) {
            own, cancel := context.WithTimeout(ctx, time.Second)
            defer cancel()
            go renew(ctx) // @cause
            work(own)
        }
    """,
    "helper.rs": """
        fn state(&self) -> MutexGuard<State> {
            self.inner.lock().unwrap() // @seen
        }
        fn book(hall: &Hall) {
            match hall.state().seat() { // @cause
                None => hall.state().join(), // @seen
            }
        }
    """,
    "unlock.go": """
        func (c *Cache) Put() {
            c.mu.Lock() // @seen
            defer c.mu.Unlock()
            return
        }
        func (c *Cache) Get(key string) int {
            c.mu.Lock()
            if key == "" {
                c.mu.Unlock()
                return 0
            }
            if c.closed {
                return -1 // @cause
            }
            c.mu.Unlock()
        }
    """,
    "done.py": """
        def work():
            while True:
                for part in jobs.get():
                    if not part:
                        continue
                if stale:
                    continue  # @cause
                jobs.task_done()
        jobs.join()  # @seen
    """,
    "pool.py": """
        def count():
            with engine.connect() as connection:  # @seen
                return connection.scalar(COUNT)
        def export():
            connection = engine.connect()  # @cause
            return connection.execute(ALL)
    """,
    "event.js": """
        function connect(client) {
          client.emit("ready"); // @cause
        }
        await once(client, "ready"); // @seen
    """,
    "poll.py": """
        def page(cursor):
            time.sleep(1)  # @seen
            return PAGES[cursor]
        def everything(cursor):
            while True:
                reply = page(cursor)  # @seen
                if reply.is_last:
                    return
                cursor = reply.get("nxet")  # @cause
    """,
    "else.py": """
        while True:
            if day == holiday:  # @cause
                day += 1  # @seen
            else:
                return day
    """,
    "again.js": """
        async function locked(work) {
          await turn; // @seen
        }
        const balance = () => locked(read); // @seen
        function pay() {
          balance(); // @seen @cause
        }
    """,
    "limiter.go": """
        func (l *Limiter) Enter() {
            l.slots <- 1 // @seen
        }
        func (l *Limiter) Leave() {
            <-l.slots
        }
        func send() {
            limiter.Enter() // @seen
            if failed {
                return // @cause
            }
            limiter.Leave()
        }
    """,
    "silent.py": """
        def take(self):
            while not self.closed:
                self.changed.wait()  # @seen
        def close(self):
            self.closed = True  # @cause
    """,
    "blocking.py": """
        def rate():
            return future.result()  # @seen
        async def price():
            return rate()  # @seen @cause
    """,
    "stream.js": """
        function visible(row, encoding, callback) {
          if (row.hidden) return; // @cause
          callback(null, row);
        }
        await pipeline(rows, through(visible())); // @seen
    """,
    "guard.rs": """
        fn fill(cache: &Mutex<Cache>) {
            match cache.lock().unwrap().get() { // @cause
                None => cache.lock().unwrap().fill(), // @seen
            }
        }
    """,
    "send.go": """
        func first() {
            found := make(chan int) // @cause
            go func() {
                found <- 1 // @seen
            }()
        }
    """,
    "barrier.py": """
        gate = Barrier(len(shards) + 1)  # @cause
        def work():
            gate.wait()  # @seen
    """,
    "counter.js": """
        function add(work) {
          return new Promise((resolve) => jobs.push(resolve)); // @seen
        }
        function next() {
          if (running < limit) jobs.shift()();
        }
        function run(work) {
          work()
            .then(() => {
              running--;
            })
            .catch(warn); // @cause
        }
    """,
    "cleared.py": """
        def invalidate(self):
            self.built.clear()  # @cause
        def search(self):
            self.built.wait()  # @seen
    """,
    "unstarted.py": """
        async def deliver():
            outbox.task_done()
        def start():
            task = deliver()  # @cause
        await outbox.join()  # @seen
    """,
    "cancelled.py": """
        async def work():
            while True:
                try:
                    await asyncio.sleep(1)  # @seen
                except BaseException:  # @cause
                    pass
        worker.cancel()
    """,
    "ring.py": """
        def move(folder, target):
            folder.parent = target  # @cause
        def root(folder):
            while folder.parent:  # @seen
                print(folder)
    """,
    "left.py": """
        def store(inbox):
            while row := inbox.get():
                if not save(row):
                    break  # @cause
        pending.put(row)  # @seen
    """,
    "misnamed.js": """
        db.emit("connected"); // @cause
        await once(db, "connect"); // @seen
    """,
    "context.go": """
        func poll(ctx context.Context) {
            select { // @seen
            case <-ctx.Done():
            }
        }
        func start(ctx context.Context) {
            poll(context.Background()) // @seen @cause
        }
    """,
    "transaction.py": """
        def reserve():
            if not one.execute("UPDATE stock SET n = 0").rowcount:
                return  # @cause
            one.commit()
        other.execute(LOG)  # @seen
    """,
    "pattern.js": """
        const NAME = /^(a+)+$/; // @cause
        const isName = (text) => NAME.test(text); // @seen
    """,
}
AWAITED = {
    "futures.py": {"name": "self.loading[key]", "method": "await"},
    "limiter.go": {"name": "l.slots", "method": "send"},
    "send.go": {"name": "found", "method": "send"},
    "unlock.go": {"name": "c.mu", "lock": 1},
    "unstarted.py": {"name": "outbox", "method": "join"},
    "left.py": {"name": "pending", "method": "put"},
    "done.py": {"name": "jobs", "method": "join"},
}


@pytest.mark.parametrize("name", WAITS)
def test_a_wait_is_traced_to_what_should_have_ended_it(ranks, name):
    def sight(frames):
        outer = frames[:1] if name == "again.js" else []
        waits = frames[0] if name == "counter.js" else AWAITED.get(name)
        return Sight(waiters=[{"pid": 1, "kind": "await", "frames": frames + outer, "waits": waits}])

    assert ranks(stuck, name, WAITS[name], sight) <= (2 if name in ("poll.py", "else.py", "counter.js") else 1)


def test_a_request_is_traced_into_the_function_that_should_answer_it(ranks):
    source = """
        function send(path, res) {
          if (!path) return; // @cause
          res.end(read(path));
        }
        function route(req, res) { // @seen
          send(req.url, res);
        }
    """
    sight = lambda frames: Sight(waiters=[{"pid": 1, "kind": "request", "frames": frames}])  # noqa: E731
    assert ranks(stuck, "a.js", source, sight) == 1


def test_a_request_is_traced_to_a_way_past_the_callback_that_would_answer_it(ranks):
    source = """
        function withFlags(req, res, next) { // @seen
          if (known.has(req.team)) {
            return; // @cause
          }
          load(req.team).then((flags) => {
            next();
          });
        }
    """
    sight = lambda frames: Sight(waiters=[{"pid": 1, "kind": "request", "frames": frames}])  # noqa: E731
    assert ranks(stuck, "a.js", source, sight) == 1


def test_a_query_that_is_slow_each_time_is_named_where_it_is_written(ranks):
    source = """
        query = "SELECT id FROM members WHERE lower(email) = ?"  # @cause
        db.execute(query)  # @seen
    """
    assert ranks(slow, "a.py", source, querying(20, "SELECT id FROM members WHERE lower(email) = ?")) == 2


def test_of_two_ways_past_the_one_that_ran_comes_first(ranks):
    source = """
        def load(rows):
            if not rows:
                return
            if rows[0] is None:
                return  # @cause
            ready.set()
        ready.wait()  # @seen
    """

    def sight(frames):
        return Sight(waiters=[{"pid": 1, "frames": frames}], runs=[{"lines": {"a.py": [1, 2, 4, 5, 7]}}])

    assert ranks(stuck, "a.py", source, sight) == 1


def test_a_wait_is_traced_to_another_that_keeps_its_end_from_running(ranks):
    source = """
        func check() {
            errs <- bad // @seen
        }
        func run() {
            group.Wait() // @seen @cause
            report(<-errs)
        }
    """
    sight = lambda frames: Sight(waiters=[{"pid": 1, "frames": [each]} for each in frames])  # noqa: E731
    assert ranks(stuck, "a.go", source, sight) == 1


def test_a_failure_is_traced_to_what_an_earlier_test_left_behind(ranks):
    source = """
        RATES = {}
        def override(rate):
            RATES["tax"] = rate  # @cause
        def total(net):
            tax = net * RATES.get("tax", 0)
            return check(net + tax)  # @seen
    """

    def sight(frames):
        runs = [{"lines": {"a.py": [3, 5, 6]}}, {"failed": 1, "lines": {"a.py": [5, 6]}}]
        return Sight(failures=[{"error": {"frames": frames}}], runs=runs)

    assert ranks(fails, "a.py", source, sight) == 2


COSTS = {
    "hashes.rs": """
        fn eq(&self, other: &Self) -> bool {
            self.serial == other.serial // @seen
        }
        fn hash<H: Hasher>(&self, state: &mut H) {
            self.branch.hash(state); // @cause
        }
    """,
    "key.py": """
        def rate(order):
            key = f"{order.sku}:{order.id}"  # @cause
            if key not in rates:
                rates[key] = fetch(order.sku)  # @seen
    """,
    "again.py": """
        def parse(text):
            return loads(text)  # @seen
        def load(language):
            return parse(read(language))  # @seen
        def translate(word):
            return load("en")[word]  # @seen @cause
        words = [translate(word) for word in text]  # @seen
    """,
    "held.go": """
        func post() {
            send() // @seen
        }
        func notify() {
            post() // @seen
        }
        func record() {
            mu.Lock()
            defer mu.Unlock()
            notify() // @seen @cause
        }
    """,
    "batch.py": """
        BATCH = 1  # @cause
        def write(rows):
            if len(rows) >= BATCH:
                send(rows)  # @seen
    """,
    "text.py": """
        UNIQUE = r"(a+)+b"  # @cause
        found = list(re.finditer(UNIQUE, table))  # @seen
    """,
    "index.py": """
        SCHEMA = "CREATE INDEX by_day ON orders (day, customer)"  # @cause
        db.execute("SELECT 1 FROM orders WHERE customer = 1")  # @seen
    """,
}


@pytest.mark.parametrize("name", COSTS)
def test_a_slow_line_is_traced_to_what_makes_it_run_so_often_or_so_long(ranks, name):
    assert ranks(slow, name, COSTS[name], lambda frames: Sight(samples=[{"frames": frames, "cpu": 10**6}])) == 2


def test_a_slow_pattern_is_named_where_it_is_written_and_where_it_is_matched(ranks):
    source = """
        const WORDS = /^(a+)+$/; // @cause
        function check(value, rule) {
          if (!value) return false; // @seen
          return rule.pattern.test(value);
        }
    """

    def sight(frames):
        return Sight(samples=[{"frames": [{"function": "RegExp: ^(a+)+$"}, *frames], "cpu": 10**6}])

    assert ranks(slow, "a.js", source, sight) == 2
    assert ranks(slow, "a.js", source.replace("// @cause", "").replace("(value);", "(value); // @cause"), sight) == 1


def test_a_lazy_query_is_traced_to_the_line_that_puts_it_together(ranks):
    source = """
        def best(pupil):
            ranked = pupil.marks.order_by("-score")  # @cause
            name = pupil.name.title()
            return (name, ranked[0]) if ranked else None  # @seen
    """
    assert ranks(slow, "marks.py", source, querying(8000, "SELECT 1")) == 2


def test_a_query_that_scans_is_traced_to_its_tables_index(ranks):
    source = """
        SCHEMA = ["create index meals_badge on meals (badge)"]  # @cause
        def spent(badge):
            return db.execute(QUERY, [badge])  # @seen
    """
    asked = {"count": 900, "text": "select 1 from meals where badge = ? collate nocase", "plan": "SCAN meals"}

    def sight(frames):
        return Sight(samples=[{"frames": frames, "cpu": 10**6}], repeats=[asked | {"frames": frames}])

    assert ranks(slow, "meals.py", source, sight) == 2


def test_a_slow_query_is_traced_to_a_column_with_no_index(ranks):
    source = """
        class Scan(Base):
            van: Mapped[int] = mapped_column(index=True)
            parcel_id: Mapped[int] = mapped_column(ForeignKey("parcels.id"))  # @cause
        def manifest(session):
            return session.execute(query).all()  # @seen
    """
    assert ranks(slow, "a.py", source, querying(1, "SELECT 1 FROM s WHERE s.van = ? AND s.parcel_id = ?")) == 2


def test_a_slow_query_is_traced_to_an_index_that_starts_with_another_column(ranks):
    source = """
        Index("by_time", "taken_at", "meter_id")  # @cause
        session.execute(query)  # @seen
    """
    assert ranks(slow, "a.py", source, querying(1, "SELECT 1 FROM r WHERE r.meter_id = ?")) == 2


def test_a_long_wait_for_a_lock_is_traced_to_the_slow_call_that_holds_it(ranks):
    source = """
        func ask() {
            time.Sleep(latency) // @seen
        }
        func get() {
            mu.Lock() // @seen
            defer mu.Unlock()
            ask() // @seen @cause
        }
    """

    def sight(frames):
        sleep, lock, call = frames
        return Sight(samples=[{"frames": [lock], "wait": 2 * 10**6}, {"frames": [sleep, call], "wait": 10**6}])

    assert ranks(slow, "a.go", source, sight) == 2


def test_growth_is_traced_to_what_a_caller_puts_into_the_key(ranks):
    source = """
        def count(label):
            key = ("http", label)
            if key not in series:
                series[key] = []  # @seen
        def handle(request):
            label = request.path.lower()  # @cause
            count(label)  # @seen
    """

    def sight(frames):
        return Sight(sites=[{"frames": frames, "bytes": 10**6}], keepers=[{"chain": "a.series", "bytes": 10**6}])

    assert ranks(growing, "a.py", source, sight) == 3


def test_a_wait_between_tries_is_traced_to_what_decides_to_try_again(ranks):
    source = """
        def is_passing(error):
            if error.is_timeout:
                return True
            return error.status >= 400  # @cause
        def fetch(client):
            for attempt in range(5):
                try:
                    return client.get()
                except OSError as error:
                    if not is_passing(error):
                        raise
                time.sleep(1)  # @seen
    """
    assert ranks(slow, "a.py", source, lambda frames: Sight(samples=[{"frames": frames, "wait": 10**6}])) == 2


def test_an_event_loop_between_two_steps_comes_after_its_task(ranks):
    source = """
        async def pull():
            await pages.get()  # @seen @cause
        web.run_app(app)  # @seen
    """

    def sight(frames):
        loop = {"pid": 1, "frames": [{"function": "run_app"}, frames[1]], "busy": 1, "is": [7]}
        return Sight(waiters=[loop, {"pid": 1, "frames": frames[:1], "loop": 7, "waits": {"name": "pages"}}])

    assert ranks(stuck, "a.py", source, sight) == 1


def test_growth_is_traced_to_a_way_past_a_deferred_close(ranks):
    source = """
        func rating(url string) error {
            response, err := http.Get(url) // @seen
            if err != nil {
                return err
            }
            if response.StatusCode == 404 {
                return nil // @cause
            }
            defer response.Body.Close()
        }
    """
    assert ranks(growing, "a.go", source, lambda frames: Sight(sites=[{"frames": frames, "bytes": 10**6}])) == 1


def test_growth_is_traced_to_a_list_that_all_instances_share(ranks):
    source = """
        class Checker:
            warnings = []  # @cause
            def warn(self):
                self.warnings.append(look())  # @seen
    """

    def sight(frames):
        keeper = {"chain": "a.Checker.warnings", "bytes": 10**6}
        return Sight(sites=[{"frames": frames, "bytes": 10**6}], keepers=[keeper])

    assert ranks(growing, "a.py", source, sight) == 2


def test_growth_is_traced_to_the_way_past_what_would_free_it(ranks):
    source = """
        def handle(request):
            active[request.id] = request  # @seen
            if request.is_cached:
                return  # @cause
            del active[request.id]
    """

    def sight(frames):
        return Sight(sites=[{"frames": frames, "bytes": 10**6}], keepers=[{"chain": "a.active", "bytes": 10**6}])

    assert ranks(growing, "a.py", source, sight) == 2


def test_of_a_slow_lines_callers_the_one_in_a_loop_comes_first(ranks):
    source = """
        def send(): wait()  # @seen
        def request(): send()  # @seen
        def get(): request()  # @seen
        for page in pages:
            get()  # @seen @cause
    """
    assert ranks(slow, "a.py", source, lambda frames: Sight(samples=[{"frames": frames, "wait": 10**6}])) == 2


def test_a_slow_search_is_traced_to_what_it_searches(ranks):
    source = """
        def load():
            return list(ROWS)  # @cause
        def allowed(names):
            banned = load()
            return [name for name in names if name not in banned]  # @seen
    """
    assert ranks(slow, "a.py", source, lambda frames: Sight(samples=[{"frames": frames, "cpu": 10**6}])) == 2


def test_growth_is_traced_through_a_function_that_only_stores(ranks):
    source = """
        def subscribe(self, listener):
            self.listeners.append(listener)
        def show(self):
            self.rows = load()  # @seen
            bus.subscribe(self.redraw)  # @cause
    """

    def sight(frames):
        return Sight(sites=[{"frames": frames, "bytes": 10**6}], keepers=[{"chain": "bus.listeners", "bytes": 10**6}])

    assert ranks(growing, "a.py", source, sight) == 2


def test_growth_is_traced_to_a_slice_that_keeps_its_whole_array(ranks):
    source = """
        func start(content []byte) []byte {
            return content[:16] // @cause
        }
        func note(name string) {
            content := fetch(name) // @seen
            kinds[name] = start(content)
        }
    """

    def sight(frames):
        return Sight(sites=[{"frames": frames, "bytes": 10**6}], keepers=[{"chain": "main.kinds", "bytes": 0}])

    assert ranks(growing, "a.go", source, sight) == 2


@pytest.mark.parametrize(
    ("name", "kind", "store"),
    [("a.py", "defaultdict", "self.kept[key].observe()"), ("a.js", "Promise", "Promise.race([work, this.kept])")],
)
def test_growth_is_traced_to_a_line_that_adds_without_seeming_to(ranks, name, kind, store):
    def sight(frames):
        return Sight(
            sites=[{"frames": frames, "bytes": 10**6}], keepers=[{"chain": "a.kept", "type": kind, "bytes": 0}]
        )

    assert ranks(growing, name, f"counts = make(128) // @seen\n{store} // @seen @cause", sight) == 1


def test_a_goroutine_that_waits_for_a_condition_does_not_hold_its_lock(tmp_path):
    source = "func (r *Rack) Take() {\n\tr.mu.Lock()\n\tr.changed.Wait()\n}"
    frames = [{"file": "/go/cond.go", "line": 1, "function": "sync.(*Cond).Wait"}, {"file": "a.go", "line": 3}]
    project = Project(write_files(tmp_path, {"a.go": source}), tmp_path, {})
    assert as_waiter({"state": "sync.Cond.Wait", "frames": frames}, project)["holds"] == []


def test_growth_is_traced_to_a_field_that_fills_itself_and_not_to_what_ran_once(ranks):
    source = """
        log = logging.getLogger("rows")
        def unique(values, seen):
            seen.add(values)
        class Table:
            def __iter__(self):
                self.rows, rows = itertools.tee(self.rows)  # @cause
                return rows
        def rows():
            yield {}  # @seen
    """

    def sight(frames):
        chains = ("_pydevd_bundle.pydevd_constants.threads", "__main__.t.rows")
        keepers = [{"chain": chain, "type": "_tee", "bytes": 10**6} for chain in chains]
        return Sight(sites=[{"frames": frames, "bytes": 10**6}], keepers=keepers)

    assert ranks(growing, "tables.py", source, sight) == 1


def test_a_failures_callers_in_other_files_come_before_more_of_its_own(tmp_path):
    write_files(tmp_path, {"db.py": "x\n" * 4, "views.py": "x"})
    stack = [*(("db.py", line) for line in range(1, 5)), ("views.py", 1)]
    frames = [{"file": file, "line": line, "locals": [{"name": "x", "value": "1"}]} for file, line in stack]
    found = fails.failures([{"error": {"type": "E", "frames": frames}}], Project(tmp_path, tmp_path, {}))
    assert [(each["file"], each["line"]) for each in found.suspects] == [("db.py", 1), ("db.py", 2), ("views.py", 1)]


def test_the_last_query_is_that_of_the_process_which_failed(tmp_path):
    frames = [{"file": str(write_files(tmp_path, {"a.py": "save()"}) / "a.py"), "line": 1}]
    repeats = [{"pid": pid, "test": "", "frames": frames, "text": text} for pid, text in ((1, "INSERT"), (2, "UPDATE"))]
    sight = Sight(failures=[{"pid": 1, "error": {"type": "E", "frames": frames}}], repeats=repeats)
    assert fails.digest(sight, Project(tmp_path, tmp_path, {})).notes == ["The last query, at a.py:1: INSERT"]


def test_a_slow_fetch_comes_with_its_query(tmp_path):
    write_files(tmp_path, {"a.py": "def rows(db):\n    found = db.execute(q)\n    return found.all()"})
    asks, fetches = ([{"file": "a.py", "line": line}] for line in (2, 3))
    sight = Sight(
        samples=[{"frames": fetches, "cpu": 10**6}], repeats=[{"frames": asks, "count": 1, "text": "SELECT 1"}]
    )
    assert "The query before it, at a.py:2: SELECT 1" in slow.digest(sight, Project(tmp_path, tmp_path, {})).notes


def test_a_loops_var_is_a_pitfall_only_if_a_function_can_keep_it(tmp_path):
    write_files(tmp_path, {"a.js": "for (var i of a) {\n  use(i)\n}\nfor (var i of a) {\n  later(() => i)\n}"})
    assert [bool(pitfall(("a.js", line), Project(tmp_path, tmp_path, {}))) for line in (1, 4)] == [False, True]


def test_a_test_runners_own_process_is_no_part_of_the_growth(tmp_path):
    own = {"pid": 2, "frames": [{"file": "a.js", "line": 1}], "bytes": 10**6}
    sight = Sight(sites=[own, {"pid": 1, "frames": [], "bytes": 10**8}], whole=True)
    found = growing.digest(sight, Project(write_files(tmp_path, {"a.js": "keep()"}), tmp_path, {}))
    assert found.finding.startswith("1.0 MB more is alive")


def test_a_long_chain_of_names_is_read_to_its_end():
    assert function_name("a." * 200) == ""


def test_only_a_command_that_does_nothing_but_test_is_run_again():
    assert all(map(PLAIN_TEST.fullmatch, ["cargo test", "cd api && TZ=UTC go test -run 'A|B' ./... 2>&1 | tail -20"]))
    others = [
        "make reset && go test",
        "go test; rm x",
        "go test > log",
        "go test $(prepare)",
        "go run .",
        "go test\nls",
    ]
    assert not any(map(PLAIN_TEST.fullmatch, others))


@pytest.mark.parametrize(
    ("rest", "call", "mistake"),
    [
        ("", "row.not_null = 1", "writes `not_null`, and `notnull` is read"),
        ("def other(row):\n    return row.not_null", "row.not_null = 1", ""),
        ("async def list(rows):\n    pass", "row.notnull = list(row)", "does not await `list`"),
        ("class Rows:\n    async def list(self):\n        pass", "row.notnull = list(row)", ""),
    ],
)
def test_a_name_that_is_only_alike_is_no_mistake(tmp_path, rest, call, mistake):
    source = f"def load(row):\n    {call}\n    return row.notnull.upper()\n{rest}\n"
    origins = Origins(
        [{"file": "a.py", "line": 3}], set(), Project(write_files(tmp_path, {"a.py": source}), tmp_path, {})
    )
    assert ("a.py", 2) in origins.weights() and origins.mistake(("a.py", 2)) == mistake


def test_another_functions_local_of_the_same_name_is_another_thing(tmp_path):
    source = """
        func read() {
            c := make(chan int)
            c <- 1
        }
        func write(err error) {
            c := make(chan int)
            if err != nil {
                return
            }
            <-c
        }
    """
    project = Project(write_files(tmp_path, {"a.go": source}), tmp_path, {})
    waiter = {"pid": 1, "frames": [{"file": "a.go", "line": 3}], "waits": {"name": "c", "method": "send"}}
    assert [each["line"] for each in stuck.digest(Sight(waiters=[waiter]), project).suspects] == [2, 3]


def test_pytests_account_of_an_assertion_names_functions_without_their_addresses():
    message = (
        "assert 1 == 2\n +  where 1 = <function half at 0x7f24>(3)\n +    where <function half at 0x7f24> = calc.half\n"
        " +  and   2 = <bound method Cart.size of <shop.Cart object at 0x7f25>>()"
    )
    assert title({"message": message}) == "assert 1 == 2 + where 1 = half(3) + and 2 = Cart.size()"
    message = "assert 1 == 2\n +  where 2 = size()\n +    where size = <Cart 'a' at 0x7F24>.size"
    assert title({"message": message}) == "assert 1 == 2 + where 2 = size()"


@pytest.mark.parametrize(
    ("function", "line", "note"),
    [
        ("pages", "return int(self.count / 10)", "rounds down"),
        ("pages", "return int(math.ceil(self.count / 10))", None),
        ("names", "return iter(self.rows)", "can be gone through only once"),
        ("__init__", "self.rows = map(str, rows)", "can be gone through only once"),
        ("__iter__", "return iter(self.rows)", None),
    ],
)
def test_a_common_mistake_is_told_from_its_harmless_twin(tmp_path, function, line, note):
    write_files(tmp_path, {"a.py": f"class Table:\n    def {function}(self):\n        {line}\n"})
    found = pitfall(("a.py", 3), Project(tmp_path, tmp_path, {}))
    assert (found and found.note) == note


def blamed_by(tmp_path, files, message, ran):
    """The lines, for a failure at the second line of the one test's file."""
    write_files(tmp_path, files)
    [test] = (name for name in files if "test" in name)
    error = {"type": "AssertionError", "message": message, "frames": [{"file": test, "line": 2}]}
    runs = [{"test": "it", "failed": 1, "lines": ran}, {"test": "other", "lines": {name: [1] for name in ran}}]
    sight = Sight(failures=[{"error": error}], runs=runs, loaded=tuple(files))
    return [(each["file"], each["line"]) for each in fails.digest(sight, Project(tmp_path, tmp_path, {})).suspects]


WORDS = {
    "say.py": "def say(table, count):\n    return table[min(count, 2)].format(count)",
    "words.py": 'DANISH = {\n    1: "en uge",\n    2: "{0} par uger",\n}\nSWEDISH = {\n    2: "{0} veckor",\n}',
    "test_a.py": 'def test_it():\n    assert run(3) == "3 veckor"',
}


@pytest.mark.parametrize("message", ["assert '3 par uger' == '3 veckor'", "'3 veckor' != '3 par uger'"])
def test_a_text_that_the_test_did_not_expect_is_traced_to_its_table(tmp_path, message):
    found = blamed_by(tmp_path, WORDS, message, {"say.py": [2]})
    assert found[0] == ("words.py", 3) and ("words.py", 6) not in found


def test_a_text_on_both_sides_is_not(tmp_path):
    assert ("words.py", 3) not in blamed_by(tmp_path, WORDS, "assert '3 par uger' == '4 par uger'", {"say.py": [2]})


@pytest.mark.parametrize("name", ["panels", "borders"])
def test_of_like_lines_the_one_in_the_file_that_the_tests_are_named_after_comes_first(tmp_path, name):
    ran = {f"{each}.py": [2] for each in ("text", "rules", "panels", "borders", "trees", "bars")}
    files = dict.fromkeys(ran, "def draw(width):\n    return width * 2")
    files[f"test_{name}.py"] = "def test_it():\n    assert False"
    assert blamed_by(tmp_path, files, "", ran)[0] == (f"{name}.py", 2)


@pytest.mark.parametrize(("nanos", "expected"), [("1000", [4]), ("999", []), ("0", [])])
def test_a_bound_that_a_local_equals_is_named_unless_it_ends_a_loop(tmp_path, nanos, expected):
    code = """
        fn add(nanos: u64, turn: u64) {
            while turn < 3 { turn += 1; }
            if nanos > 0 { note(); }
            if ready && nanos > 1_000u64 { carry(); }
            if nanos > 1_000 + turn { carry(); }
            Duration::new(0, nanos);
            if nanos >= 1_000 { late(); }
        }
    """
    file = write_files(tmp_path, {"add.rs": code}) / "add.rs"
    named = [{"name": "nanos", "value": nanos}, {"name": "turn", "value": "3"}]
    error = {"type": "panic", "frames": [{"file": str(file), "line": 6, "locals": named}]}
    sight = Sight(failures=[{"error": error}], runs=[{"failed": 1, "lines": {str(file): [2, 3, 4, 5, 6]}}])
    found = fails.digest(sight, Project(tmp_path, tmp_path, {})).suspects
    assert [each["line"] for each in found if "`nanos` is exactly at this bound" in each["note"]] == expected
    assert not any("`turn`" in each["note"] for each in found)


def test_a_fields_declaration_does_not_feed_it(tmp_path):
    code = """
        pub struct Cart {
            count: u32,
        }
        fn new() -> Cart {
            Cart {
                count: 1 - 1,
            }
        }
        fn mean(cart: Cart) -> u32 {
            10 / cart.count
        }
    """
    write_files(tmp_path, {"cart.rs": code})
    fed = Origins([{"file": "cart.rs", "line": 10}], set(), Project(tmp_path, tmp_path, {})).weights()
    assert ("cart.rs", 6) in fed and ("cart.rs", 2) not in fed


def test_a_loops_share_has_what_it_calls_and_a_unit_of_time_has_no_maker(tmp_path):
    code = "func spin() {\n\tfor {\n\t\ta()\n\t\tb()\n\t\tc()\n\t\tmix()\n\t}\n}\nfunc mix() {\n\td()\n}\n"
    code += "func nap() {\n\ttime.Sleep(5 * time.Millisecond)\n\ttime.Sleep(9 * time.Millisecond)\n}\n"
    file = str(write_files(tmp_path, {"m.go": code}) / "m.go")

    def notes(spent, *stacks):
        samples = [{"frames": [{"file": file, "line": line} for line in each], spent: 10**6} for each in stacks]
        found = slow.digest(Sight(samples=samples), Project(tmp_path, tmp_path, {}))
        return {each["line"]: each["note"] for each in found.suspects}

    assert notes("cpu", [3], [4], [5], [10, 6])[2] == "its loop takes 100%"
    assert list(notes("wait", [14])) == [14]
