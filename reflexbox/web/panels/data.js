import { tableChanges } from "../changes/tables.js";
import { fill, h } from "../core/dom.js";
import { count, dotted } from "../core/format.js";
import { fold, group, hint, output } from "../parts/blocks.js";
import { codeInput, option, select } from "../parts/forms.js";
import { live } from "../parts/live.js";
import { action, badge, button, notice, warning } from "../parts/widgets.js";

const TONES = { ready: "good", starting: "busy", failed: "bad" };
const quoted = (name, mark = '"') =>
  /^[a-z_]\w*$/.test(name) ? name : mark + name.replaceAll(mark, mark + mark) + mark;

/** What `query_database` takes to show a table's first rows. */
function peek({ service, name }) {
  const [database, table] = name.split(/\.(.*)/s);
  return (
    {
      postgresql: [`${service}/${database}`, `SELECT * FROM ${table}`],
      mysql: [`${service}/${database}`, `SELECT * FROM ${quoted(table ?? "", "`")}`],
      mongodb: [`${service}/${database}`, JSON.stringify({ find: table })],
      redis: [`${service}/${name.slice(2)}`, "SCAN 0 COUNT 100"],
      valkey: [`${service}/${name.slice(2)}`, "SCAN 0 COUNT 100"],
      rabbitmq: [service, "list_queues name messages consumers"],
    }[service] ?? [service, `SELECT * FROM ${quoted(name)}`]
  );
}

function rowsView({ columns, rows, more }) {
  const row = (tag) => (cells) =>
    h(
      "tr",
      {},
      cells.map((cell) => h(tag, { title: cell.length > 60 && cell }, cell)),
    );
  const table = h("table", {}, h("thead", {}, row("th")(columns)), h("tbody", {}, rows.map(row("td"))));
  return [
    h("div.card.rows", { tabindex: 0, role: "group", "aria-label": "Rows" }, table),
    hint(more ? `The first ${count(rows.length, "row")}.` : count(rows.length, "row")),
  ];
}

function queryBox(session) {
  const [source, answer] = [select({}, { "aria-label": "Database" }), h("div.stack", { role: "status" })];
  const query = codeInput(
    { rows: 2, "aria-label": "Query", placeholder: "A query that only reads. Ctrl+Enter runs it" },
    "textarea",
  );
  const onsubmit = action(async () => {
    try {
      if (query.value.trim())
        fill(
          answer,
          rowsView(await session.call("query_database", { query: query.value, service: source.value })),
        );
    } catch (error) {
      fill(answer, warning(error.message));
    }
  });
  const form = h(
    "form.stack",
    { onsubmit },
    query,
    h("div.row", {}, source, button("Run", { type: "submit", symbol: "play" })),
    answer,
  );
  query.onkeydown = (event) =>
    event.key === "Enter" && (event.ctrlKey || event.metaKey) && form.requestSubmit();
  return {
    element: group("Query", null, form),
    offer(names) {
      const options = [...new Set(names)].map((name) => option(name, name, source.value));
      fill(source, options);
    },
    run([service, text]) {
      [source.value, query.value] = [service, text];
      form.requestSubmit();
      form.scrollIntoView({ block: "nearest" });
    },
  };
}

function serviceCard(session, { name, server, state, port, restarts, log }) {
  const facts = dotted(`port ${port}`, restarts > 0 && `restarted ${count(restarts, "time")}`);
  const summary = [h("strong.grow", {}, server), h("small", {}, facts), badge(state, TONES[state])];
  return fold(`service ${name}`, state === "failed", summary, output(session, log));
}

export function dataPanel(session) {
  const box = queryBox(session);
  const since = select({}, { "aria-label": "Compare with", onchange: () => refresh() });
  const tableRow = (table) =>
    h(
      "button.item",
      { type: "button", onclick: () => box.run(peek(table)) },
      h("small", {}, table.service),
      h("code.grow.clipped", {}, table.name),
      h("span.total", {}, count(table.rows, "row")),
    );
  const { element, refresh } = live(session, {
    what: "the data",
    events: ["checkpoint", "rollback"],
    sandbox: true,
    async read() {
      const checkpoints = (await session.get("/checkpoints")).filter(({ data }) => data);
      const checkpoint = checkpoints.some(({ number }) => String(number) === since.value)
        ? since.value
        : null;
      return [
        await session.get("/services"),
        checkpoints,
        await session.get("/changes/tables", { checkpoint }),
      ];
    },
    draw([{ services, tables }, checkpoints, changed]) {
      if (!services.length && !tables.length) {
        const add = h(
          "a",
          { href: session.link("settings", { focus: "plan-service" }), "data-needs": "manage" },
          "Add a service",
        );
        return notice(
          "data",
          "No databases",
          "The project's database servers and SQLite files show here.",
          add,
        );
      }
      box.offer([...tables.map((table) => peek(table)[0]), ...services.map(({ name }) => name)]);
      const numbered = checkpoints.map(({ number, name }) =>
        option(String(number), `Since #${number} ${name ?? ""}`.slice(0, 50), since.value),
      );
      fill(since, option("", "Since the first start", since.value), numbered);
      const again = button("Refresh", { symbol: "restart", look: "quiet", onclick: refresh });
      return h(
        "div.sheet",
        {},
        services.length > 0 &&
          group(
            "Services",
            null,
            services.map((each) => serviceCard(session, each)),
          ),
        box.element,
        group(
          "Tables",
          again,
          tables.length ? h("div.card.deeds", {}, tables.map(tableRow)) : hint("None yet."),
        ),
        group("What changed", since, changed.length ? tableChanges(changed) : hint("No table has changed.")),
      );
    },
  });
  session.on("run.item", (item) => item.kind === "result" && refresh());
  session.watchValue((info) => info.app.starts, refresh);
  return { element, show: refresh };
}
