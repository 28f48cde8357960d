import type { TypedDocumentString } from "../generated/graphql";
import { authorization, signOut } from "./session";

/** What is wrong with one field of a request, such as batches[1].replicas. */
export interface FieldError {
  path: string;
  message: string;
}

interface Details {
  fields?: FieldError[];
  /** The policy, as namespace/name, whose rule has refused the request. */
  policy?: string;
  rule?: string;
}

export interface Reply<T> {
  data?: T | null;
  errors?: readonly { message: string; extensions?: Details & { code?: unknown } }[];
}

/** A failed request, with the API's error code. */
export class ApiError extends Error {
  readonly fields: FieldError[];
  readonly policy?: string;
  readonly rule?: string;

  constructor(
    readonly code: string,
    message: string,
    details: Details = {},
  ) {
    super(asSentence(message));
    this.fields = details.fields ?? [];
    this.policy = details.policy;
    this.rule = details.rule;
  }

  /** Whether the same request may succeed a little later. */
  get transient(): boolean {
    return this.code === "UNAVAILABLE" || this.code === "RATE_LIMITED";
  }
}

function asSentence(message: string): string {
  // A message that begins with a field's name, as in "images[app]: ...", keeps its spelling.
  const beginsWithWord = /^[a-z]+ /.test(message);
  const text = beginsWithWord ? message.charAt(0).toUpperCase() + message.slice(1) : message;
  return text.endsWith(".") ? text : `${text}.`;
}

/** Returns a reply's data, or throws its first error. It signs out if the token was refused. */
export function dataOf<T>({ data, errors }: Reply<T>): T {
  const first = errors?.[0];
  if (!first && data) return data;
  const message = first?.message ?? "the server's answer is empty";
  const error = new ApiError(String(first?.extensions?.code), message, first?.extensions);
  if (error.code === "UNAUTHENTICATED") signOut(error.message);
  throw error;
}

export async function request<T, V>(operation: TypedDocumentString<T, V>, variables: V): Promise<T> {
  const token = await authorization();
  // fetch throws on a header that is not printable ASCII, which would look like an outage.
  if (!/^[ -~]+$/.test(token)) {
    const error = new ApiError("UNAUTHENTICATED", "that is not a token");
    signOut(error.message);
    throw error;
  }
  let reply: Reply<T>;
  try {
    const response = await fetch("/graphql", {
      method: "POST",
      headers: { Authorization: token, "Content-Type": "application/json" },
      body: JSON.stringify({ query: operation.toString(), variables }),
      signal: AbortSignal.timeout(30_000),
    });
    reply = (await response.json()) as Reply<T>;
  } catch {
    throw new ApiError("UNAVAILABLE", "the server does not answer");
  }
  return dataOf(reply);
}

export interface Connection<N> {
  nodes: N[];
  pageInfo: { hasNextPage: boolean; endCursor?: string | null };
}

/** Reads a connection to its end. */
export async function everyPage<N>(page: (after?: string | null) => Promise<Connection<N>>): Promise<N[]> {
  let last = await page();
  const nodes = [...last.nodes];
  while (last.pageInfo.hasNextPage) {
    last = await page(last.pageInfo.endCursor);
    nodes.push(...last.nodes);
  }
  return nodes;
}
