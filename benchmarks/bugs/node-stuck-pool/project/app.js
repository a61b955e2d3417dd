const express = require("express");
const { findUser } = require("./users");

const app = express();
app.get("/users/:id", async (request, response) => {
  const user = await findUser(request.params.id);
  response.status(user ? 200 : 404).json(user);
});
app.listen(3000);
