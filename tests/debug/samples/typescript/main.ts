import { createInterface } from "node:readline";
import { Worker, isMainThread, workerData } from "node:worker_threads";
import { Order } from "@shop/order";

enum Exit {
  Quit = 7,
}

function total(prices: number[]): number {
  let amount = 0; // @first
  for (const price of prices) {
    amount += price; // @add
  }
  return amount; // @return
}

function checkout(customer: string): number {
  const password = "hunter2";
  const order = new Order(customer, [10, 20, 30]);
  // @comment
  const due = total(order.prices); // @call
  console.log(`total ${due}`); // @print
  return password.length;
}

function work(job: number): void {
  const doubled = job * 2;
  console.log(`worked ${doubled}`); // @work
}

function spin(): never {
  let turns = 0;
  console.log("spinning");
  while (true) {
    turns += 1;
  }
}

function explode(fuse: number): never {
  throw new Error("boom"); // @explode
}

if (isMainThread) {
  console.log("ready"); // @ready
  createInterface({ input: process.stdin }).on("line", (line) => {
    if (line === "order") checkout("Ada");
    if (line === "thread") new Worker(new URL(import.meta.url), { workerData: 7 });
    if (line === "spin") spin();
    if (line === "crash") explode(3);
    if (line === "quit") process.exit(Exit.Quit);
  });
} else {
  work(workerData);
}
