const { randomUUID } = require("node:crypto");
const os = require("node:os");
const { Journal } = require("./journal");

const journal = new Journal(process.env.JOURNAL_FILE ?? os.devNull);
let nextSeat = 1;

function issueTicket() {
  return { seat: nextSeat++, code: randomUUID() };
}

async function book(seats) {
  const booking = {
    id: randomUUID(),
    tickets: Array.from({ length: seats }, issueTicket),
  };
  await journal.append({ type: "booked", booking });
  return booking;
}

module.exports = { book };
