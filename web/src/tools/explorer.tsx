import { GraphiQL, type GraphiQLProps } from "graphiql";
import "graphiql/style.css";
import type { ExecutionResult } from "graphql";
import { createClient } from "graphql-ws";
import { useMemo, useState } from "react";
import { createRoot } from "react-dom/client";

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

/** One socket carries queries, mutations and subscriptions alike. */
function fetcherFor(token: string): GraphiQLProps["fetcher"] {
  const client = createClient({
    url: `${location.origin.replace(/^http/, "ws")}/graphql`,
    connectionParams: { token },
    retryAttempts: 0,
  });
  return async function* (operation) {
    try {
      yield* client.iterate(operation) as AsyncIterable<ExecutionResult>;
    } catch (cause) {
      throw cause instanceof CloseEvent ? new Error(cause.reason || "The connection was lost.") : cause;
    }
  };
}

/** The token is kept in memory only. GraphiQL's own editor for headers could store it. */
function Explorer(): React.JSX.Element {
  const [token, setToken] = useState("");
  const fetcher = useMemo(() => fetcherFor(token), [token]);
  if (token) {
    return <GraphiQL fetcher={fetcher} defaultQuery={welcome} isHeadersEditorEnabled={false} />;
  }
  return (
    <form
      style={{ padding: "2rem", fontFamily: "system-ui" }}
      action={(form) => setToken((form.get("token") as string).trim())}
    >
      <h1>Tidegate GraphQL explorer</h1>
      <label>
        Token <input name="token" type="password" required autoFocus autoComplete="off" />
      </label>{" "}
      <button>Open</button>
    </form>
  );
}

createRoot(document.getElementById("root")!).render(<Explorer />);
