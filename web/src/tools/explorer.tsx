import { GraphiQL, type GraphiQLProps } from "graphiql";
import "graphiql/style.css";
import type { ExecutionResult } from "graphql";
import { type Client, createClient } from "graphql-ws";
import { useState } from "react";
import { createRoot } from "react-dom/client";
import { storedToken } from "../api/session";
import { forgetStoredQueries, memoryStorage } from "./storage";

const welcome = `{
  viewer {
    subject
  }
  rollouts {
    nodes {
      namespace
      name
      phase
    }
  }
}
`;

const closeCodeForbidden = 4403;

function describe(cause: unknown): string {
  return (cause as Partial<CloseEvent>).reason?.replace(/^[A-Z_]+: /, "") || "the server does not answer";
}

/** One socket carries queries, mutations and subscriptions alike. */
function fetcherFor(client: Client): GraphiQLProps["fetcher"] {
  return async function* (operation) {
    try {
      yield* client.iterate(operation) as AsyncIterable<ExecutionResult>;
    } catch (cause) {
      throw cause instanceof CloseEvent ? new Error(cause.reason || "The connection was lost.") : cause;
    }
  };
}

/** The token and all that is typed with it stay in memory, and end together. */
interface State {
  session?: Pick<GraphiQLProps, "fetcher" | "storage">;
  problem?: string;
}

/** GraphiQL keeps what was typed in stores of its modules, which only a new page empties. */
function startAfresh(problem: string): void {
  history.replaceState({ problem } satisfies State, "");
  location.reload();
}

/** Reports a session once the server has accepted the token, and ends it once the server no longer does. */
function connect(token: string, report: (state: State) => void): void {
  let accepted = false;
  const client = createClient({
    url: `${location.origin.replace(/^http/, "ws")}/graphql`,
    connectionParams: { token },
    retryAttempts: 0,
    // The socket stays open between operations, so that the token's expiry is noticed at once.
    lazy: false,
    onNonLazyError(cause) {
      if (!accepted) report({ problem: describe(cause) });
    },
    on: {
      connected() {
        if (!accepted) report({ session: { fetcher: fetcherFor(client), storage: memoryStorage() } });
        accepted = true;
      },
      closed(event) {
        if (accepted && (event as CloseEvent).code === closeCodeForbidden) startAfresh(describe(event));
      },
    },
  });
}

const initialState = (history.state ?? {}) as State;
history.replaceState(null, "");

function Explorer(): React.JSX.Element {
  const [{ session, problem }, setState] = useState(initialState);
  // GraphiQL's own editor for headers would show the token.
  if (session) return <GraphiQL {...session} defaultQuery={welcome} isHeadersEditorEnabled={false} />;
  // Someone who has signed in by OIDC has no token to paste.
  const dashboardToken = storedToken();
  return (
    <main style={{ padding: "2rem", fontFamily: "system-ui" }}>
      <h1>Tidegate GraphQL explorer</h1>
      {problem && <p role="alert">The explorer is closed: {problem}.</p>}
      <form action={(form) => connect((form.get("token") as string).trim(), setState)}>
        <label>
          Token <input name="token" type="password" required autoFocus autoComplete="off" />
        </label>{" "}
        <button>Open</button>
      </form>
      {dashboardToken && (
        <p>
          <button onClick={() => connect(dashboardToken, setState)}>Use the dashboard's sign-in</button>
        </p>
      )}
      <p>Queries and variables are kept only until you leave this page, or the token expires.</p>
      <a href="/">Dashboard</a>
    </main>
  );
}

forgetStoredQueries();
// Going back must not bring the session of someone who has since signed out.
addEventListener("pageshow", (event) => {
  if (event.persisted) location.reload();
});
createRoot(document.getElementById("root")!).render(<Explorer />);
