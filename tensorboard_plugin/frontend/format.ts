/** Numbers as text, to the digit as the report's tf_darshan/_units.py writes them. */

export type Format = (value: number) => string;

/** Rounds a half as Python does. */
function rounding(options: Intl.NumberFormatOptions): Format {
  return new Intl.NumberFormat("en-US", { roundingMode: "halfEven", ...options }).format;
}

const threeDigits = rounding({ maximumSignificantDigits: 3 });
const padded = rounding({ minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
const whole = rounding({ maximumFractionDigits: 0 });

/** The value in the first unit in which it does not round up to `base`. */
function scale(value: number, base: number, units: readonly string[]) {
  let [amount, power] = [value, 0];
  for (; power < units.length - 1 && amount >= base - 0.5; power++) amount /= base;
  return { amount, power, unit: units[power] };
}

function decimal(value: number, units: readonly string[]): string {
  const { amount, power, unit } = scale(value, 1000, units);
  return `${(power === 0 || amount >= 100 ? whole : padded)(amount)} ${unit}`;
}

export const count = whole;
export const shortCount = rounding({ notation: "compact" });
export const ratio: Format = (value) => `${threeDigits(value)}×`;
export const rate: Format = (value) => decimal(value, ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"]);

export const bytes: Format = (value) => {
  const { amount, unit } = scale(value, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);
  return `${amount >= 100 ? whole(amount).replace(",", "") : threeDigits(amount)} ${unit}`;
};

export const seconds: Format = (value) => {
  if (value === 0) return "0 s";
  return value < 1e-6 ? `${whole(value * 1e9)} ns` : decimal(value * 1e6, ["µs", "ms", "s"]);
};

/** For round numbers, such as those on an axis. */
export function withoutZeros(text: string): string {
  return text.replace(/(\.\d*?)0+(?= )/, "$1").replace(". ", " ");
}

/** From this many seconds on, a time axis reads like a clock. */
export const CLOCK_SPAN = 600;

/** A point on a time axis, with enough digits to tell it from its neighbours in a window of `span`. */
export function instant(value: number, span: number): string {
  if (span >= CLOCK_SPAN) {
    const minutes = new Date(Math.round(value) * 1000).toISOString().slice(14, 19);
    return `${Math.floor(Math.round(value) / 3600)}:${minutes}`;
  }
  const digits = Math.max(0, Math.min(9, 2 - Math.floor(Math.log10(span))));
  return `${Number(value.toFixed(digits))} s`;
}

/** Only none and all print as 0% and 100%. */
export const percent: Format = (share) => {
  if (share > 0 && share < 0.005) return "<1%";
  if (share < 1 && share >= 0.995) return ">99%";
  return `${whole(share * 100)}%`;
};

export function date(epochSeconds: number): string {
  const style = { dateStyle: "medium", timeStyle: "medium" } as const;
  return new Date(epochSeconds * 1000).toLocaleString(undefined, style);
}

export function plural(amount: number, noun: string): string {
  return `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

/** `null` stands for a figure that the capture cannot tell. */
export function orDash(format: Format, value: number | null): string {
  return value === null ? "–" : format(value);
}
