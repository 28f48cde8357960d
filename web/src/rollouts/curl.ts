// Writes a request of the dashboard for REST, which has maps where GraphQL has lists of pairs.
import type {
  ContainerImageInput,
  CreateRolloutGroupInput,
  CreateRolloutInput,
  LabelInput,
} from "../generated/graphql";

function quoted(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

/** The command names the token's variable, and never holds the token. */
function post(namespace: string, collection: string, body: object): string {
  return [
    `curl -sS --fail-with-body ${quoted(`${location.origin}/api/v1/namespaces/${namespace}/${collection}`)}`,
    `-H "Authorization: Bearer $TIDEGATE_TOKEN"`,
    `-d ${quoted(JSON.stringify(body))}`,
  ].join(" \\\n  ");
}

function imageMap(images?: ContainerImageInput[] | null): object | undefined {
  return images ? Object.fromEntries(images.map(({ container, image }) => [container, image])) : undefined;
}

function labelMap(labels?: LabelInput[] | null): object | undefined {
  return labels ? Object.fromEntries(labels.map(({ key, value }) => [key, value])) : undefined;
}

export function rolloutAsCurl({ namespace, ...spec }: CreateRolloutInput): string {
  return post(namespace, "rollouts", {
    ...spec,
    images: imageMap(spec.images),
    labels: labelMap(spec.labels),
    batches: spec.batches?.map((batch) => ({ ...batch, nodeSelector: labelMap(batch.nodeSelector) })),
  });
}

export function groupAsCurl({ namespace, ...spec }: CreateRolloutGroupInput): string {
  return post(namespace, "rolloutgroups", {
    ...spec,
    members: spec.members.map((member) => ({ ...member, images: imageMap(member.images) })),
    labels: labelMap(spec.labels),
    batches: spec.batches?.map((batch) => ({
      ...batch,
      members: Object.fromEntries(batch.members.map(({ member, replicas }) => [member, replicas])),
    })),
  });
}
