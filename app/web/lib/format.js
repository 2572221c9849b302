// Numbers and names as people read them.

export const number = (value) => value.toLocaleString("en", { maximumFractionDigits: 4 });

export const percent = (share) => `${(share * 100).toFixed(1)}%`;

export const count = (value, one, many = `${one}s`) =>
  `${number(value)} ${value === 1 ? one : many}`;

export function signed(value, digits = 2) {
  const size = Math.abs(value).toFixed(digits);
  return Number(size) ? `${value < 0 ? "−" : "+"}${size}` : size;
}

export const when = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export const sentence = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

export const codeName = (code, name) => name || `code\u00a0${code}`;
