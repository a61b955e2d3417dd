export function nextMonth({ year, month }) {
  if (month === 12) {
    return { year, month: 1 };
  }
  return { year, month: month + 1 };
}
