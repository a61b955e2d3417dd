const express = require("express");
const { withTeam, withFlags } = require("./middleware");

const app = express();
app.use(withTeam);
app.use(withFlags);

app.get("/dashboard", (request, response) => {
  const panels = ["activity", "tasks"];
  if (request.flags.charts) {
    panels.push("charts");
  }
  response.json({ team: request.team, panels });
});

app.listen(3000, "127.0.0.1");
