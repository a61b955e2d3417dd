const { theme } = require("./theme");

function rowsOf(number) {
  return Array.from({ length: 200 }, (_, row) => ({ row, text: `Row ${row} of page ${number}` }));
}

exports.Page = class Page {
  constructor(number) {
    this.rows = rowsOf(number);
    theme.on("change", (color) => (this.color = color));
  }

  html() {
    return this.rows.map(({ text }) => `<p>${text}`).join("");
  }
};
