const { Lifecycle } = require('./lifecycle');
const { Feed } = require('./feed');
const { Tracker } = require('./tracker');

async function main() {
  const lifecycle = new Lifecycle();
  const feed = new Feed(80);
  const tracker = new Tracker();
  const report = setInterval(() => console.log(tracker.summary()), 3000);
  process.once('SIGTERM', () => lifecycle.stop());

  while (lifecycle.running) {
    const batch = await lifecycle.guard(feed.poll());
    if (batch) batch.forEach((position) => tracker.record(position));
  }
  clearInterval(report);
}

main();
