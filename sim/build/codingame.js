// What CodinGame gives a JavaScript bot, and plain node does not.
const fs = require("fs");

const chunk = Buffer.alloc(1 << 16);
let unread = Buffer.alloc(0);

function patiently(transfer) {
  for (;;) {
    try {
      return transfer();
    } catch (error) {
      if (error.code === "EOF") return 0; // on Windows
      if (error.code !== "EAGAIN") throw error;
    }
  }
}

function write(descriptor, values) {
  const data = Buffer.from(values.map(String).join(" ") + "\n");
  for (let sent = 0; sent < data.length; ) sent += patiently(() => fs.writeSync(descriptor, data, sent));
}

globalThis.readline = () => {
  while (!unread.includes(10)) {
    const count = patiently(() => fs.readSync(0, chunk));
    if (!count && !unread.length) process.exit(0);
    unread = Buffer.concat([unread, count ? chunk.subarray(0, count) : Buffer.from("\n")]);
  }
  const end = unread.indexOf(10);
  const line = unread.toString("utf8", 0, end);
  unread = unread.subarray(end + 1);
  return line.replace(/\r$/, "");
};
globalThis.print = (...values) => write(1, values);
globalThis.printErr = (...values) => write(2, values);
