export function plural(n: number, noun: string): string {
  return `${n} ${noun}${n === 1 ? "" : "s"}`;
}

/** Turns OverrideFailed into "Override failed". */
export function humanize(reason: string): string {
  return reason.replace(/\B[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
}

export function imageList(containers: { image: string }[]): string {
  return containers.map(({ image }) => image).join(", ");
}

const minute = 60;
const hour = 60 * minute;
const day = 24 * hour;

export function formatDuration(seconds: number): string {
  if (seconds < 2 * minute) return `${Math.round(seconds)} s`;
  if (seconds < 2 * hour) return `${Math.round(seconds / minute)} min`;
  if (seconds < 2 * day) return `${Math.round(seconds / hour)} h`;
  return `${Math.round(seconds / day)} days`;
}
