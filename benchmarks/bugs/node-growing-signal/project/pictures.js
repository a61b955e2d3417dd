const { cancellable } = require("./cancel");

async function shrink(id) {
  const pixels = [];
  for (let index = 0; index < 4000; index++) pixels.push((id * index) % 255);
  return { id, pixels };
}

exports.thumbnail = async function thumbnail(id, signal) {
  const { pixels } = await cancellable(shrink(id), signal);
  return { id, size: pixels.length };
};
