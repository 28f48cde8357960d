import type { CreateRolloutInput } from "../generated/graphql";

function quoted(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

/** The same request over REST. It names the token's variable, and never holds the token. */
export function asCurl({ namespace, images, ...spec }: CreateRolloutInput): string {
  const body = {
    ...spec,
    images: Object.fromEntries((images ?? []).map(({ container, image }) => [container, image])),
  };
  return [
    `curl -sS --fail-with-body ${quoted(`${location.origin}/api/v1/namespaces/${namespace}/rollouts`)}`,
    `-H "Authorization: Bearer $TIDEGATE_TOKEN"`,
    `-d ${quoted(JSON.stringify(body))}`,
  ].join(" \\\n  ");
}
