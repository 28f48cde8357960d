import type { ReactNode } from "react";

export type Tone = "good" | "bad" | "warn" | "busy" | "idle";

/** Each tone has a sign of its own, so colour is never the only signal. */
const signs: Record<Tone, string> = { good: "✓", bad: "✕", warn: "!", busy: "↻", idle: "○" };

export function Badge({ tone, children }: { tone: Tone; children: ReactNode }): React.JSX.Element {
  return (
    <span className={`badge ${tone}`}>
      <span aria-hidden>{signs[tone]}</span>
      {children}
    </span>
  );
}

/** Shows how many are done, and in stripes how many more are on their way. */
export function Bar({
  done,
  coming = 0,
  of,
  unit,
}: {
  done: number;
  coming?: number;
  of: number;
  unit: string;
}): React.JSX.Element {
  const share = (n: number): string => `${(100 * n) / Math.max(of, done + coming, 1)}%`;
  return (
    <span className="meter">
      <span className="bar" aria-hidden>
        <span className="done" style={{ width: share(done) }} />
        <span className="coming" style={{ width: share(coming) }} />
      </span>
      <span>
        {done} of {of} {unit}
      </span>
    </span>
  );
}
