const assert = require("node:assert/strict");
const { mock, test } = require("node:test");
const { quota } = require("./middleware");

function call(used) {
  const response = { set: mock.fn(), sendStatus: mock.fn() };
  const next = mock.fn();
  quota(new Map([[1, used]]))({ account: { id: 1, plan: "free" } }, response, next);
  return { response, next };
}

test("within the quota", () => assert.equal(call(99).next.mock.callCount(), 1));
test("beyond it", () => assert.deepEqual(call(100).response.sendStatus.mock.calls[0].arguments, [429]));
