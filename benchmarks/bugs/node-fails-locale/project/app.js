const express = require("express");
const { messagesFor } = require("./messages");

const app = express();
app.get("/hello/:language", (request, response) => {
  const messages = messagesFor(request.params.language);
  response.send(messages.hello.replace("{name}", "Ada"));
});
app.listen(3000);
