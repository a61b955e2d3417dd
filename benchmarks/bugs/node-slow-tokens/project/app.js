const express = require("express");
const { publicView } = require("./contacts");

const contacts = Array.from({ length: 40 }, (_, id) => ({ id, name: `Name ${id}`, phone: `555-${id}` }));
express()
  .get("/contacts", (request, response) => response.json(contacts.map(publicView)))
  .listen(3000);
