"""The lines that Node ran and their values, also in a test's own processes and in compiled code."""

import pytest

FILES = {
    "prices.js": """
        const RATES = { gold: 1, tin: 0 };
        exports.rate = function rate(tier, apiKey) {
          if (tier === "gold")
            return RATES[tier] / 100;
          return 0;
        };
        exports.sum = function sum(count) {
          let total = 0;
          for (let turn = 1; turn < count; turn++)
            total += turn;
          return total;
        };
    """,
    "sizes.ts": """
        export enum Size { Small = 1, Large }
        interface Parcel {
          size: Size;
        }
        export function postage(parcel: Parcel): number {
          const base: number = 100;
          if (parcel.size === Size.Large)
            return base + parcel.size;
          return base;
        }
    """,
    "prices.test.js": """
        const { equal } = require("node:assert");
        const { test } = require("node:test");
        const { rate, sum } = require("./prices");
        test("rate", () => equal(rate("tin"), 0));
        test("rate", () => equal(rate("gold", "sk-4f9c2e") + rate("gold", "sk-4f9c2e"), 0.2));
        test("rate", () => equal(rate("tin"), 0));
        test("sum of none", () => equal(sum(0), 0));
        test("sum of many", () => equal(sum(100_000), 1));
    """,
    "sizes.test.ts": """
        import { equal } from "node:assert";
        import { test } from "node:test";
        test("small", async () => equal((await import("./sizes")).postage({ size: 1 }), 100));
        test("large", async () => equal((await import("./sizes")).postage({ size: 2 }), 200));
    """,
    "jobs.ts": """
        const free: Array<() => void> = [];
        async function take(name: string) {
          await new Promise<void>((resolve) => free.push(resolve));
          return name;
        }
        async function print(name: string) {
          const page = await take(name);
          console.log(page);
        }
        function spin(turns: number) {
          let text = "";
          for (let turn = 0; turn < turns; turn++)
            text = [...text, "x"].join("");
        }
        if (process.argv[2]) spin(6_000);
        else print(setInterval(() => {}, 1000) && "cover");
    """,
    "cli.js": "console.log(require('./prices').rate(process.argv[2]));",
    "cli.test.js": """
        const { equal } = require("node:assert");
        const { execSync } = require("node:child_process");
        const { test } = require("node:test");
        for (const [tier, rate] of [["tin", 0], ["gold", 0.1]])
          test(tier, () => equal(Number(execSync(`node cli.js ${tier}`)), rate));
    """,
    "send.js": """
        require("node:fs").appendFileSync("sent", "x");
        require("node:assert").equal(require("./prices").rate("gold"), 0.1);
    """,
    "idle.js": "setInterval(() => {}, 1000);",
}


@pytest.fixture(scope="module")
def shop(start_shared):
    """tsx has esbuild compile with the same options."""
    session = start_shared(FILES, "--shell", "--write", "idle.js")
    options = "--minify-whitespace --keep-names --sourcemap --bundle --platform=node"
    session.sh(f"esbuild sizes.test.ts jobs.ts {options} --outdir=dist")
    return session


def fails(shop, command):
    return shop.call("diagnose", symptom="fails", command=command)


def suspect(reply, file, line):
    [found] = (each for each in reply.data["suspects"] if (each["file"], each["line"]) == (file, line))
    return found | {"values": {each["name"]: each["value"] for each in found["locals"]}}


def test_a_line_has_its_locals_its_result_and_the_outer_names_that_it_reads(shop):
    found = suspect(fails(shop, "node --test --test-name-pattern rate prices.test.js"), "prices.js", 4)
    assert found["values"] == {"rate()": "0.01", "tier": '"gold"', "apiKey": "<masked>", "RATES": "{gold: 1, tin: 0}"}
    assert found["note"].endswith("; ran 2 times") and found["callers"] == ["prices.test.js:5"]


def test_what_a_tests_own_process_ran_counts_for_that_test(shop):
    found = suspect(fails(shop, "node --test cli.test.js"), "prices.js", 4)
    assert "run by 1 of 1 failing, 0 of 1 passing" in found["note"] and found["values"]["rate()"] == "0.01"


def test_a_file_that_is_compiled_onto_one_line_has_the_lines_that_ran(shop):
    found = suspect(fails(shop, "node --test dist/sizes.test.js"), "sizes.ts", 8)
    assert "run by 1 of 1 failing, 0 of 1 passing" in found["note"]
    assert found["values"] == {"postage()": "102", "parcel": "{size: 2}", "base": "100", "Size.Large": "2"}


def test_its_awaits_are_told_apart(shop):
    reply = shop.call("diagnose", symptom="stuck", command="node dist/jobs.js", seconds=2)
    assert reply.data["finding"].startswith("Waiting: await waits for a promise at jobs.ts:3.")
    assert suspect(reply, "jobs.ts", 3)["callers"][:1] == ["jobs.ts:7"]


def test_its_slow_line_is_said_to_be_a_guess(shop):
    reply = shop.call("diagnose", symptom="slow", command="node dist/jobs.js spin")
    assert "computing at jobs.ts:13" in reply.data["finding"] and "That is a guess." in reply.data["unseen"][0]


def test_a_line_that_runs_too_often_has_no_values_of_an_early_turn(shop):
    assert suspect(fails(shop, "node --test --test-name-pattern sum prices.test.js"), "prices.js", 10)["values"] == {}


def test_a_script_is_run_only_once(shop):
    assert suspect(fails(shop, "node send.js"), "prices.js", 4)["values"] == {}
    assert shop.sh("cat sent") == "x"
