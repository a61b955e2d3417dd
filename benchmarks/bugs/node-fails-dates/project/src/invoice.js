import { nextMonth } from "./dates.js";

export function due(issued) {
  const { year, month } = nextMonth(issued);
  return `${year}-${String(month).padStart(2, "0")}`;
}
