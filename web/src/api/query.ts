import { keepPreviousData, type QueryKey, useQuery } from "@tanstack/react-query";
import { ApiError } from "./request";

const retryDelayMs = 2000;
/** A burst of changes causes at most one request in this time. */
const minSpacingMs = 500;

interface Result<T> {
  data?: T;
  error?: Error;
}

interface Options {
  /** The query runs again whenever this value's identity changes. Callers that share a key must share it too. */
  version?: unknown;
  pollMs?: number;
  /** For a query that costs the server much: it is not repeated while its tab is hidden. */
  onlyWhileVisible?: boolean;
  /** Keeps the data of the previous key until the new key's has come, so that a pager keeps the focus. */
  keepPrevious?: boolean;
}

/**
 * Runs a query. After a transient error the last data stays, and the query is retried. Any other error replaces the
 * data, so that someone who has lost a role no longer sees what it showed.
 */
export function useApiQuery<T>(queryKey: QueryKey, load: () => Promise<T>, options: Options = {}): Result<T> {
  const { version, pollMs, onlyWhileVisible, keepPrevious } = options;
  const query = useQuery({
    queryKey,
    async queryFn(): Promise<Result<T> & { version: unknown }> {
      try {
        return { version, data: await load() };
      } catch (error) {
        if (error instanceof ApiError && error.transient) throw error;
        return { version, error: error as Error };
      }
    },
    retry: true,
    retryDelay: retryDelayMs,
    // Structural sharing would copy the version, which is compared by identity.
    structuralSharing: false,
    placeholderData: keepPrevious ? keepPreviousData : undefined,
    refetchIntervalInBackground: !onlyWhileVisible,
    refetchInterval({ state }) {
      if (state.fetchStatus !== "idle") return false;
      if (state.data?.version === version) return pollMs ?? false;
      return Math.max(1, state.dataUpdatedAt + minSpacingMs - Date.now());
    },
  });
  return { data: query.data?.data, error: query.failureReason ?? query.data?.error };
}
