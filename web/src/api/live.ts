import { createClient } from "graphql-ws";
import { useEffect, useState } from "react";
import type { TypedDocumentString } from "../generated/graphql";
import { cell } from "./cell";
import { dataOf, Refusal, type Reply } from "./request";
import { authorization, oidcSettings, session, signOut } from "./session";

/** How long changes are gathered before they are drawn, and how long a broken subscription rests. */
const gather = 100;
const rest = 1000;
const pingEvery = 5000;

/** Set while a subscription is broken, so that what the page shows may be old. */
export const outage = cell<{ since: Date; why: string } | undefined>(undefined);
const broken = new Set<object>();

function report(subscription: object, why?: string): void {
  if (why) broken.add(subscription);
  else broken.delete(subscription);
  if (why) outage.set({ since: outage.get()?.since ?? new Date(), why });
  else if (broken.size === 0 && outage.get()) outage.set(undefined);
}

let awaitingPong: number | undefined;
const client = createClient({
  url: `${location.origin.replace(/^http/, "ws")}/graphql`,
  connectionParams: async () => ({ Authorization: await authorization() }),
  connectionAckWaitTimeout: 2 * pingEvery,
  retryAttempts: 0,
  // A network that drops packets closes nothing.
  keepAlive: pingEvery,
  on: {
    ping(received) {
      if (!received) awaitingPong = window.setTimeout(() => client.terminate(), pingEvery);
    },
    pong: (received) => received && clearTimeout(awaitingPong),
    closed: () => clearTimeout(awaitingPong),
  },
});

function explain(cause: unknown): string {
  if (Array.isArray(cause)) return (cause as Error[])[0]?.message ?? "the stream ended";
  const { code, reason } = cause as Partial<CloseEvent>;
  if (code === 4403 && session.get().signedIn) {
    // With OIDC the next try may have a renewed token. If not, the next request signs out.
    if (!oidcSettings || !reason?.includes("connect again")) signOut("Your token has expired. Sign in again.");
  }
  return reason?.replace(/^[A-Z_]+: /, "") || "the server does not answer";
}

interface Identified {
  namespace?: string;
  name: string;
  scope?: string | null;
  deleted: boolean;
}

export interface Live<T> {
  /** Undefined until the first state has come. */
  items?: T[];
  error?: Refusal;
}

/** Follows a subscription whose one field is called `changed`, and connects again whenever it breaks. */
export function useLive<T extends Identified, V extends Record<string, unknown>>(operation: TypedDocumentString<{ changed?: T | null }, V>, variables: V): Live<T> {
  const key = JSON.stringify({ query: operation.toString(), variables });
  const [state, setState] = useState<Live<T> & { key?: string }>({});
  useEffect(() => {
    const self = {};
    let timer: number | undefined;
    let unsubscribe: () => void;
    function subscribe(): void {
      // Each stream opens with the whole state, so what was deleted meanwhile is gone.
      const items = new Map<string, T>();
      let refused = false;
      timer = undefined;
      const again = (why: string): void => {
        report(self, why);
        clearTimeout(timer);
        timer = window.setTimeout(subscribe, rest);
      };
      const next = (reply: Reply<{ changed?: T | null }>): void => {
        try {
          const { changed } = dataOf(reply);
          const id = changed && [changed.scope, changed.namespace, changed.name].join("/");
          if (id && changed.deleted) items.delete(id);
          else if (id) items.set(id, changed);
        } catch (cause) {
          const error = cause as Refusal;
          refused = true;
          return error.passing ? again(error.message) : setState({ key, error });
        }
        timer ??= window.setTimeout(() => {
          timer = undefined;
          report(self);
          setState({ key, items: [...items.values()] });
        }, gather);
      };
      unsubscribe = client.subscribe<{ changed?: T | null }>(JSON.parse(key) as { query: string }, {
        next,
        error: (cause) => stopped || again(explain(cause)),
        complete: () => stopped || refused || again("the stream ended"),
      });
    }
    let stopped = false;
    subscribe();
    return () => {
      stopped = true;
      unsubscribe();
      clearTimeout(timer);
      report(self);
    };
  }, [key]);
  return state.key === key ? state : {};
}
