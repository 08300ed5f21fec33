import { readFileSync } from "node:fs";

const events = new Map();
for (const line of readFileSync(process.argv[2], "utf8").split("\n")) {
  const [stamp, user, action, extra] = line.trim().split(/\s+/);
  const time = Date.parse(stamp) / 1000;
  if (action && !extra && !Number.isNaN(time)) events.set(`${time} ${user} ${action}`, { time, user, action });
}
const result = {};
const open = new Map();
for (const { time, user, action } of [...events.values()].sort((a, b) => a.time - b.time)) {
  result[user] ??= { sessions: 0, longest: 0 };
  if (!open.has(user) || time - open.get(user).last > 1800) {
    open.set(user, { first: time });
    result[user].sessions++;
  }
  open.get(user).last = time;
  result[user].longest = Math.max(result[user].longest, time - open.get(user).first);
  if (action === "logout") open.delete(user);
}
console.log(JSON.stringify(result));
