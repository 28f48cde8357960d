import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";

function newQueryClient(): QueryClient {
  return new QueryClient({
    defaultOptions: {
      queries: {
        // A page never opens with data that was loaded for an earlier visit.
        gcTime: 0,
        // The browser's idea of being offline says nothing about a server on localhost.
        networkMode: "always",
        refetchOnWindowFocus: false,
      },
      // A command that cannot be sent must fail now. By default it would be queued, and run at some later time.
      mutations: { networkMode: "always" },
    },
  });
}

/** Gives its children a query cache, which is discarded when this component unmounts. */
export function QueryCache({ children }: { children: ReactNode }): React.JSX.Element {
  const [client] = useState(newQueryClient);
  return <QueryClientProvider client={client}>{children}</QueryClientProvider>;
}
