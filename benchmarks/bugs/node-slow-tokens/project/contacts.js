const { seal } = require("./sealing");

exports.publicView = function publicView({ id, name, phone }) {
  return { id, name: name.trim(), phone: seal(phone) };
};
