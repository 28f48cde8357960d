import { useContext, useState } from "react";
import { Viewer } from "../api/rights";

interface Stored<T> {
  entries: T;
  edit: (change: Partial<T>) => void;
  /** Whether anything differs from the blank form. */
  edited: boolean;
  clear: () => void;
}

/**
 * Keeps what was typed into a form across a reload. It is in this tab's session storage, which a sign-out clears, and
 * under the viewer's name. The component needs a new key for each form.
 */
export function useStoredEntries<T extends object>(form: string, blank: T): Stored<T> {
  const key = `draft ${JSON.stringify([useContext(Viewer)?.subject, form])}`;
  const [entries, setEntries] = useState<T>(() => ({
    ...blank,
    ...(JSON.parse(sessionStorage.getItem(key) ?? "{}") as T),
  }));
  return {
    entries,
    edited: JSON.stringify(entries) !== JSON.stringify(blank),
    edit(change) {
      const next = { ...entries, ...change };
      setEntries(next);
      sessionStorage.setItem(key, JSON.stringify(next));
    },
    clear() {
      setEntries(blank);
      sessionStorage.removeItem(key);
    },
  };
}
