// The entries that the forms for a rollout and for a group have in common.
import type { FieldError } from "../api/request";
import type { CreateRolloutGroupInput, FailurePolicy, LabelInput } from "../generated/graphql";

/** An empty entry leaves its field to the server, which takes a policy's value or else the default. */
export interface CommonEntries {
  name: string;
  reason: string;
  labels: LabelInput[];
  deadline: string;
  onFailure: FailurePolicy | "";
}

export const blankCommon: CommonEntries = { name: "", reason: "", labels: [], deadline: "", onFailure: "" };

export function textOf(entry: string): string | undefined {
  return entry.trim() || undefined;
}

export function numberOf(entry: string): number | undefined {
  return entry.trim() ? Number(entry) : undefined;
}

/** Returns a fault if an entry is neither empty nor a whole number, which GraphQL could not carry. */
export function checkWholeNumber(path: string, entry: string): FieldError[] {
  return /^\s*\d{0,9}\s*$/.test(entry) ? [] : [{ path, message: "Give a whole number" }];
}

export function commonInput(entries: CommonEntries): Omit<CreateRolloutGroupInput, "namespace" | "members"> {
  const labels = entries.labels
    .map(({ key, value }) => ({ key: key.trim(), value: value.trim() }))
    .filter(({ key, value }) => key || value);
  return {
    name: textOf(entries.name),
    reason: textOf(entries.reason),
    labels: labels.length > 0 ? labels : undefined,
    progressDeadlineSeconds: numberOf(entries.deadline),
    onFailure: entries.onFailure || undefined,
  };
}

export function commonFaults({ deadline }: CommonEntries): FieldError[] {
  return checkWholeNumber("progressDeadlineSeconds", deadline);
}

export interface Editing<T> {
  entries: T;
  edit: (change: Partial<T>) => void;
}
