const express = require("express");
const schema = require("./schema");
const { validate } = require("./validate");

const LISTINGS = [
  { seller: 1, sku: "KT-1", title: "Enamel teapot", brand: "Northware" },
  { seller: 1, sku: "kt2", title: "Oak tray" },
  { seller: 2, sku: "OD-10", title: "Folding camping chair", brand: "Trailside" },
  { seller: 2, sku: "OD-11", title: "Stainless steel insulated bottles (2)", brand: "Trailside" },
  { seller: 2, sku: "OD-12", title: "Waterproof hiking backpack cover, red" },
];

const app = express();

app.get("/sellers/:id/problems", (request, response) => {
  const own = LISTINGS.filter((listing) => listing.seller === Number(request.params.id));
  const checked = own.map((listing) => ({ sku: listing.sku, problems: validate(listing, schema) }));
  response.json(checked.filter(({ problems }) => problems.length > 0));
});

app.listen(18114, "127.0.0.1");
