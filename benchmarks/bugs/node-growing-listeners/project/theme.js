const { EventEmitter } = require("node:events");

exports.theme = new EventEmitter().setMaxListeners(0);
