import { useState } from "react";
import type { Ref } from "./kind";
import type { Spec } from "./spec";

export interface Draft extends Ref {
  /** The spec as YAML. The form reads and writes this same text. */
  text: string;
  /** The stored spec that the draft began from. A new object has none. */
  base?: Spec;
}

interface KeptDraft {
  draft: Draft;
  /** Whether it is from an earlier visit. */
  restored: boolean;
  change: (part: Partial<Draft>) => void;
  /** Forgets the draft, and goes on from another. */
  reset: (to: Draft) => void;
}

function load(key: string): Draft | undefined {
  const kept = sessionStorage.getItem(key);
  return kept ? (JSON.parse(kept) as Draft) : undefined;
}

function keep(key: string, draft: Draft): void {
  try {
    sessionStorage.setItem(key, JSON.stringify(draft));
  } catch {
    // It is too large. An older draft must not come back in its place.
    sessionStorage.removeItem(key);
  }
}

/**
 * Holds a draft, which outlasts a reload. A spec may have secrets, so it is kept where the token is: only in this tab,
 * and only until the sign-out.
 */
export function useDraft(initial: Draft): KeptDraft {
  const [key] = useState(() => `draft ${location.pathname}${location.search}`);
  const [state, setState] = useState(() => {
    const kept = load(key);
    return { draft: kept ?? initial, restored: Boolean(kept) };
  });
  return {
    ...state,
    change(part) {
      const draft = { ...state.draft, ...part };
      keep(key, draft);
      setState({ ...state, draft });
    },
    reset(draft) {
      sessionStorage.removeItem(key);
      setState({ draft, restored: false });
    },
  };
}
