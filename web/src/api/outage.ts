import { create } from "zustand";

interface Outage {
  since: Date;
  why: string;
}

const useStore = create<{ outage?: Outage }>(() => ({}));
const brokenSubscriptions = new Set<symbol>();

/** Returns the outage while any subscription is broken, which means that the page may be out of date. */
export function useOutage(): Outage | undefined {
  return useStore((state) => state.outage);
}

export function markBroken(subscription: symbol, why: string): void {
  brokenSubscriptions.add(subscription);
  useStore.setState(({ outage }) => ({ outage: { since: outage?.since ?? new Date(), why } }));
}

export function clearBroken(subscription: symbol): void {
  brokenSubscriptions.delete(subscription);
  if (brokenSubscriptions.size === 0) useStore.setState({ outage: undefined });
}
