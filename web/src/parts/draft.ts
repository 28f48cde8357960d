import { useContext, useState } from "react";
import { Viewer } from "../api/rights";

interface KeptDraft<T> {
  draft: T;
  /** Whether it is from an earlier visit. */
  restored: boolean;
  /** Whether anything differs from the initial draft. */
  edited: boolean;
  change: (part: Partial<T>) => void;
  /** Forgets the draft, and goes on from another, or else from the initial one. */
  reset: (to?: T) => void;
}

function keep(key: string, draft: object): void {
  try {
    sessionStorage.setItem(key, JSON.stringify(draft));
  } catch {
    // It is too large. An older draft must not come back in its place.
    sessionStorage.removeItem(key);
  }
}

/**
 * Holds what was typed into a form, which outlasts a reload. That may be secret, so it is kept where the token is: only
 * in this tab, and only until the sign-out. The component needs a new key for each form.
 */
export function useDraft<T extends object>(form: string, initial: T): KeptDraft<T> {
  const subject = useContext(Viewer)?.subject;
  const [key] = useState(() => `draft ${JSON.stringify([subject, form])}`);
  const [state, setState] = useState(() => {
    const kept = sessionStorage.getItem(key);
    return { draft: { ...initial, ...(JSON.parse(kept ?? "{}") as T) }, restored: kept !== null };
  });
  return {
    ...state,
    edited: JSON.stringify(state.draft) !== JSON.stringify(initial),
    change(part) {
      const draft = { ...state.draft, ...part };
      keep(key, draft);
      setState({ ...state, draft });
    },
    reset(draft = initial) {
      sessionStorage.removeItem(key);
      setState({ draft, restored: false });
    },
  };
}
