// Outside a sandbox, the app attaches itself to a server over a WebSocket. Node 20 has no client for one.

const { execFile } = require("node:child_process");
const { randomBytes } = require("node:crypto");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");

const CONNECT_MS = 30_000;
const FRAME_BYTES = 0xffff;
const [TEXT, BINARY, CLOSE, PING, PONG] = [1, 2, 8, 9, 10];

function localServer() {
  const { REFLEXBOX_DATA_DIR, XDG_DATA_HOME } = process.env;
  const folder = REFLEXBOX_DATA_DIR || path.join(XDG_DATA_HOME || "~/.local/share", "reflexbox");
  try {
    const server = JSON.parse(fs.readFileSync(path.join(folder.replace(/^~/, os.homedir()), "server.json")));
    process.kill(server.pid, 0); // a dead server's port may be another's now, and must not get the token
    return server;
  } catch {
    return undefined;
  }
}

async function findServer(port, mayStart) {
  const { REFLEXBOX_URL: url, REFLEXBOX_TOKEN: token = "" } = process.env;
  if (url) return { url, token };
  if (mayStart && !localServer()) {
    const options = port === undefined ? [] : ["--port", `${port}`];
    await new Promise((done) => execFile("reflexbox", ["server", "start", ...options], done));
  }
  const server = localServer();
  if (!server)
    throw new Error("none is running. Start one with `reflexbox server start`, or set REFLEXBOX_URL");
  return server;
}

function upgrade({ url, token }, query) {
  const address = new URL(`${url.replace(/\/$/, "")}/api/v1/attach?${new URLSearchParams(query)}`);
  const headers = {
    authorization: `Bearer ${token}`,
    connection: "Upgrade",
    upgrade: "websocket",
    "sec-websocket-key": randomBytes(16).toString("base64"),
    "sec-websocket-version": "13",
  };
  return new Promise((resolve, reject) => {
    require(address.protocol === "https:" ? "node:https" : "node:http")
      .get(address, { headers, agent: false, timeout: CONNECT_MS })
      .on("timeout", function () {
        this.destroy(new Error(`${url} does not answer`));
      })
      .on("socket", (socket) => query.session && socket.unref()) // only the first attempt is waited for
      .on("upgrade", (_, socket, head) => {
        socket.setTimeout(0).unshift(head);
        resolve(socket);
      })
      .on("response", (response) => {
        response.destroy();
        reject(new Error(`${url} answered ${response.statusCode}. Check REFLEXBOX_URL and REFLEXBOX_TOKEN`));
      })
      .on("error", reject);
  });
}

function frame(opcode, payload) {
  const size = payload.length;
  const head = size < 126 ? [0x80 | size] : [0x80 | 126, size >> 8, size & 255];
  const mask = randomBytes(4);
  const masked = payload.map((byte, index) => byte ^ mask[index & 3]);
  return Buffer.concat([Buffer.from([0x80 | opcode, ...head]), mask, masked]);
}

function readFrames(socket, take) {
  let unread = Buffer.alloc(0);
  socket.on("data", (bytes) => {
    unread = Buffer.concat([unread, bytes]);
    while (unread.length >= 2) {
      const width = { 126: 2, 127: 8 }[unread[1]] ?? 0;
      const start = 2 + width;
      if (unread.length < start) return;
      const end =
        start + (width ? unread.readUIntBE(start - Math.min(width, 4), Math.min(width, 4)) : unread[1]);
      if (unread.length < end) return;
      take(unread[0] & 15, unread.subarray(start, end));
      unread = unread.subarray(end);
    }
  });
}

/** Returns the function that dials. Every later call of that returns to the first one's session. */
function dialer({ title = path.basename(process.argv[1] ?? "node"), port } = {}) {
  const query = { title: title.slice(0, 200), project: `${os.hostname()}:${process.cwd()}` };
  let attempts = 0;

  return (listener) => {
    const early = [];
    const line = {
      write(text) {
        const bytes = Buffer.from(text);
        for (let at = 0; at < bytes.length; at += FRAME_BYTES) {
          const piece = frame(BINARY, bytes.subarray(at, at + FRAME_BYTES));
          if (line.socket) line.socket.write(piece);
          else early.push(piece);
        }
      },
    };

    async function open(first) {
      // A sandbox's shell has no session of its own to offer, and must not start a server.
      const server = await findServer(port, first && !process.env.REFLEXBOX_TREE);
      const socket = await upgrade(server, query);
      let refusal;
      socket.setNoDelay().on("error", () => {});
      socket.on("end", () => socket.destroy());
      socket.on("close", () => listener.lost(refusal ?? "The Reflexbox server is gone.", Boolean(refusal)));
      readFrames(socket, (opcode, payload) => {
        if (opcode === PING) socket.write(frame(PONG, payload));
        else if (opcode === CLOSE) socket.destroy();
        else if (opcode !== TEXT) listener.receive(payload);
        else {
          const { session, refused } = JSON.parse(payload);
          refusal = refused;
          if (refused) return;
          [query.session, line.socket] = [session, socket];
          for (const piece of early.splice(0)) socket.write(piece);
          const shared = process.env.REFLEXBOX_URL; // there, people paste links to each other
          const page = shared ? `/sessions/${session}` : `token=${server.token}&session=${session}`;
          const login = `${server.url}/#${page}`;
          listener.ready({ session, url: server.url, port: socket.remotePort, login });
        }
      });
    }

    open(!attempts++).catch((error) => {
      const fault = `Cannot reach a Reflexbox server: ${error.message || error.code}.`;
      if (attempts === 1) fs.write(2, `${fault} The app carries on.\n`, () => {});
      listener.lost(fault);
    });
    return line;
  };
}

module.exports = { dialer };
