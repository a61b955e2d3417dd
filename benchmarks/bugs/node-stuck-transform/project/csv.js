const { Transform } = require("node:stream");

exports.toCsv = function toCsv(columns) {
  return new Transform({
    writableObjectMode: true,
    transform(row, encoding, callback) {
      if (row.hidden) return;
      const cells = columns.map((column) => JSON.stringify(row[column]));
      callback(null, `${cells.join(",")}\n`);
    },
  });
};
