const { resolve } = require("./preferences");

function toMinutes(clock) {
  const [hours, minutes] = clock.split(":").map(Number);
  return hours * 60 + minutes;
}

function toClock(minutes) {
  const parts = [Math.floor(minutes / 60), minutes % 60];
  return parts.map((part) => String(part).padStart(2, "0")).join(":");
}

function plan(user, meetings) {
  const { leadMinutes, channel, dailyLimit } = resolve(user.preferences);
  return meetings.slice(0, dailyLimit).map((start) => ({
    channel,
    at: toClock(Math.max(0, toMinutes(start) - leadMinutes)),
  }));
}

module.exports = { plan };
