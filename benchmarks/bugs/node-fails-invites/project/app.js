const express = require("express");
const { lookUp } = require("./invites");

function preview({ role, host, target }) {
  const count = target.members.length;
  return {
    title: `Join ${target.name} as a ${role}`,
    from: host,
    note: count === 1 ? "1 person is here" : `${count} people are here`,
  };
}

const app = express();

app.get("/invites/:code", async (request, response, next) => {
  try {
    const invite = await lookUp(request.params.code);
    if (!invite) return response.sendStatus(404);
    response.json(preview(invite));
  } catch (error) {
    next(error);
  }
});

app.use((error, _request, response, _next) => {
  console.error(error);
  response.status(500).json({ error: "internal" });
});

app.listen(18112, "127.0.0.1");
