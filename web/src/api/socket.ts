import { createClient } from "graphql-ws";
import { authorization, isSignedIn, oidcSettings, signOut } from "./session";

const pingIntervalMs = 5000;
const closeCodeForbidden = 4403;

let pongTimeout: number | undefined;
/** Whether the server accepted the token of the latest connection. */
let tokenAccepted = false;

/** The one WebSocket that all subscriptions share. */
export const socket = createClient({
  url: `${location.origin.replace(/^http/, "ws")}/graphql`,
  connectionParams: async () => ({ Authorization: await authorization() }),
  connectionAckWaitTimeout: 2 * pingIntervalMs,
  // Each subscription reconnects by itself, because it has to start its list afresh.
  retryAttempts: 0,
  // A network that drops packets never closes the socket, so only a missing pong reveals it.
  keepAlive: pingIntervalMs,
  on: {
    connecting() {
      tokenAccepted = false;
    },
    connected() {
      tokenAccepted = true;
    },
    ping(received) {
      if (!received) pongTimeout = window.setTimeout(() => socket.terminate(), pingIntervalMs);
    },
    pong(received) {
      if (received) clearTimeout(pongTimeout);
    },
    closed: () => clearTimeout(pongTimeout),
  },
});

/** Signs out if a subscription failed for its token, unless the next connection may bring a renewed one. */
export function signOutIfTokenRefused(cause: unknown): void {
  const { code } = cause as Partial<CloseEvent>;
  if (code !== closeCodeForbidden || !isSignedIn()) return;
  // A token that was accepted has expired since, and OIDC can renew it. If that fails, the next connection is refused.
  if (oidcSettings && tokenAccepted) return;
  signOut("Your token has expired. Sign in again.");
}

/** Words what graphql-ws gives as the cause of a failure: a list of GraphQL errors, or the socket's last event. */
export function describeFailure(cause: unknown): string {
  if (Array.isArray(cause)) return (cause as Error[])[0]?.message ?? "the stream ended";
  const { reason } = cause as Partial<CloseEvent>;
  // A close reason has the form "CODE: message", and the code is not for people.
  return reason?.replace(/^[A-Z_]+: /, "") || "the server does not answer";
}
