const ZONE = 'Europe/London';
const dates = new Intl.DateTimeFormat('en-GB', { timeZone: ZONE });

function day(time) {
  return dates.format(time);
}

function clock(time) {
  return new Date(time).toLocaleTimeString('en-GB', { timeZone: ZONE, hour: '2-digit', minute: '2-digit' });
}

function money(pence) {
  return (pence / 100).toFixed(2);
}

function cell(text) {
  return /[",\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

module.exports = { day, clock, money, cell };
