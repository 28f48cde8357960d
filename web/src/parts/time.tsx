import { useEffect, useState } from "react";
import { formatDuration } from "./format";

/** Returns the time, and renders the component again at each interval. */
export function useNow(intervalMs: number): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), intervalMs);
    return () => clearInterval(timer);
  }, [intervalMs]);
  return now;
}

export function Ago({ at }: { at: string }): React.JSX.Element {
  const seconds = (useNow(10_000) - Date.parse(at)) / 1000;
  return (
    <time dateTime={at} title={new Date(at).toLocaleString()}>
      {seconds < 10 ? "just now" : `${formatDuration(seconds)} ago`}
    </time>
  );
}
