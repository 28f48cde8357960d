import { useEffect, useState } from "react";
import { graphql } from "../generated";
import type { TypedDocumentString } from "../generated/graphql";
import { clearBroken, markBroken } from "./outage";
import { type ApiError, dataOf, type Reply } from "./request";
import { describeFailure, signOutIfTokenRefused, socket } from "./socket";

/** Changes are collected for this long, and then drawn together. */
const redrawDelayMs = 100;
/** Nothing marks the end of a stream's opening state. It counts as whole once no item is added, or after this long. */
const maxOpeningMs = 3000;
const reconnectDelayMs = 1000;

interface Item {
  namespace?: string;
  name: string;
  scope?: string | null;
  deleted: boolean;
}

/** One event of a subscription. A subscription to an empty list opens with null. */
interface Change<T> {
  changed?: T | null;
}

export interface Live<T> {
  /** Undefined until the first state has come. */
  items?: T[];
  error?: ApiError;
}

/** Follows a subscription whose one field is called `changed`, and connects again whenever it breaks. */
export function useLive<T extends Item, V extends Record<string, unknown>>(
  operation: TypedDocumentString<Change<T>, V>,
  variables: V,
): Live<T> {
  // As text, the payload stays equal from one render to the next.
  const payload = JSON.stringify({ query: operation.toString(), variables });
  const [latest, setLatest] = useState<{ payload: string; live: Live<T> }>();
  useEffect(() => follow<T>(payload, (live) => setLatest({ payload, live })), [payload]);
  return latest?.payload === payload ? latest.live : {};
}

const quietStream = graphql(`
  subscription OutageWatch {
    changed: rolloutPolicyChanged {
      namespace
      name
      deleted
    }
  }
`);

/**
 * Keeps a stream open, so that an outage or an expired token is noticed also on a page that follows nothing. Any
 * stream ends when the server or Kubernetes is down. That of policies is the one that rarely has anything to send.
 */
export function useOutageWatch(): void {
  useEffect(() => follow(JSON.stringify({ query: quietStream.toString() }), () => {}), []);
}

/** Calls `show` with the whole list after changes, until the function that it returns is called. */
function follow<T extends Item>(payload: string, show: (live: Live<T>) => void): () => void {
  const id = Symbol();
  let stopped = false;
  let unsubscribe: () => void;
  // One timer serves both redrawing and reconnecting, so a pending redraw cannot clear the mark of a broken stream.
  let timer: number | undefined;
  let opensUntil = 0;

  function reconnectLater(why: string): void {
    markBroken(id, why);
    clearTimeout(timer);
    timer = window.setTimeout(subscribe, reconnectDelayMs);
  }

  function redrawSoon(items: Map<string, T>, hasGrown: boolean): void {
    // Half of an opening state would say that nothing is failing, and drop rows after a reconnection.
    if (hasGrown && performance.now() < opensUntil) {
      clearTimeout(timer);
      timer = undefined;
    }
    timer ??= window.setTimeout(() => {
      timer = undefined;
      opensUntil = 0;
      clearBroken(id);
      show({ items: [...items.values()] });
    }, redrawDelayMs);
  }

  function showRefusal(error: ApiError): void {
    // The server has answered, so an outage before this is over.
    clearTimeout(timer);
    clearBroken(id);
    show({ error });
  }

  function subscribe(): void {
    // Each stream opens with the whole state. Starting empty drops what was deleted while no stream was open.
    const items = new Map<string, T>();
    let refused = false;
    timer = undefined;
    opensUntil = performance.now() + maxOpeningMs;
    unsubscribe = socket.subscribe<Change<T>>(JSON.parse(payload) as { query: string }, {
      next(reply: Reply<Change<T>>) {
        try {
          const sizeBefore = items.size;
          apply(items, dataOf(reply));
          redrawSoon(items, items.size > sizeBefore);
        } catch (cause) {
          const error = cause as ApiError;
          refused = true;
          if (error.transient) reconnectLater(error.message);
          else showRefusal(error);
        }
      },
      error(cause) {
        if (stopped) return;
        signOutIfTokenRefused(cause);
        reconnectLater(describeFailure(cause));
      },
      complete() {
        if (!stopped && !refused) reconnectLater("the stream ended");
      },
    });
  }

  subscribe();
  return () => {
    stopped = true;
    unsubscribe();
    clearTimeout(timer);
    clearBroken(id);
  };
}

function apply<T extends Item>(items: Map<string, T>, { changed }: Change<T>): void {
  if (!changed) return;
  const key = [changed.scope, changed.namespace, changed.name].join("/");
  if (changed.deleted) items.delete(key);
  else items.set(key, changed);
}
