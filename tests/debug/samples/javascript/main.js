const { createInterface } = require("node:readline");
const { Worker, isMainThread, workerData } = require("node:worker_threads");

class Order {
  constructor(customer, prices) {
    this.customer = customer;
    this.prices = prices;
  }
}

function total(prices) {
  let amount = 0; // @first
  for (const price of prices) {
    amount += price; // @add
  }
  return amount; // @return
}

function checkout(customer) {
  const password = "hunter2";
  const order = new Order(customer, [10, 20, 30]);
  // @comment
  const due = total(order.prices); // @call
  console.log(`total ${due}`); // @print
  return password.length;
}

function work(job) {
  const doubled = job * 2;
  console.log(`worked ${doubled}`); // @work
}

function spin() {
  let turns = 0;
  console.log("spinning");
  while (true) {
    turns += 1;
  }
}

function explode(fuse) {
  throw new Error("boom"); // @explode
}

if (isMainThread) {
  console.log("ready"); // @ready
  createInterface({ input: process.stdin }).on("line", (line) => {
    if (line === "order") checkout("Ada");
    if (line === "thread") new Worker(__filename, { workerData: 7 });
    if (line === "spin") spin();
    if (line === "crash") explode(3);
    if (line === "quit") process.exit(7);
  });
} else {
  work(workerData);
}
