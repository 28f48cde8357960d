import { type ReactNode, useEffect, useState } from "react";

export type Tone = "good" | "bad" | "warn" | "busy" | "idle";

/** Each tone has a sign of its own, so colour is never the only signal. */
const signs: Record<Tone, string> = { good: "✓", bad: "✕", warn: "!", busy: "↻", idle: "○" };

export function Badge({ tone, children }: { tone: Tone; children: ReactNode }): React.JSX.Element {
  return <span className={`badge ${tone}`}><span aria-hidden>{signs[tone]}</span>{children}</span>;
}

/** Shows how many are done, and in stripes how many more are on their way. */
export function Bar({ done, coming = 0, of, unit }: { done: number; coming?: number; of: number; unit: string }): React.JSX.Element {
  const share = (n: number): string => `${(100 * n) / Math.max(of, done + coming, 1)}%`;
  return (
    <span className="meter">
      <span className="bar" aria-hidden>
        <span className="done" style={{ width: share(done) }} />
        <span className="coming" style={{ width: share(coming) }} />
      </span>
      <span>{done} of {of} {unit}</span>
    </span>
  );
}

export function count(n: number, noun: string): string {
  return `${n} ${noun}${n === 1 ? "" : "s"}`;
}

/** Turns OverrideFailed into "Override failed". */
export function inWords(reason: string): string {
  return reason.replace(/\B[A-Z]/g, (c) => ` ${c.toLowerCase()}`);
}

export function imageList(containers: { image: string }[]): string {
  return containers.map(({ image }) => image).join(", ");
}

export function span(seconds: number): string {
  if (seconds < 120) return `${Math.round(seconds)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return seconds < 172_800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86_400)} days`;
}

export function useNow(every: number): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), every);
    return () => clearInterval(timer);
  }, [every]);
  return now;
}

export function Ago({ at }: { at: string }): React.JSX.Element {
  const seconds = (useNow(10_000) - Date.parse(at)) / 1000;
  return <time dateTime={at} title={new Date(at).toLocaleString()}>{seconds < 10 ? "just now" : `${span(seconds)} ago`}</time>;
}
