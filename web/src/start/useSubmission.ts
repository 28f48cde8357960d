import { useMutation } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { ApiError, type FieldError } from "../api/request";
import { type Override, useOverridable } from "../parts/override";

interface Options<Input, Reply> {
  input: Input;
  /** What the form knows of its targets. A preview counts only while this and the input stay as they were. */
  facts: unknown;
  send: (input: Input, idempotencyKey: string, dryRun: boolean) => Promise<Reply>;
  /** Picks what two dry runs must agree on. */
  effectOf: (reply: Reply) => unknown;
  onStarted: (reply: Reply) => void;
}

interface Preview<Input, Reply> {
  input: Input;
  facts: unknown;
  override?: Override;
  reply: Reply;
  /** Set once a target has changed, or a later dry run has had another effect. */
  outdated?: boolean;
}

export interface Submission<Reply> {
  /** The dry run of the present input, against the present targets. */
  preview?: { reply: Reply; override?: Override };
  /** Whether there was a preview of this input, which a change in the cluster has voided. */
  outdated: boolean;
  pending: boolean;
  /** Why the present input was refused. */
  error?: Error;
  /** The refused fields that have not been edited since. */
  faults: FieldError[];
  dryRun: () => void;
  start: () => void;
}

function isEqual(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

/** Returns the field of an input that a path begins with, such as images for images[app]. */
function fieldAt(input: object, path: string): unknown {
  return (input as Record<string, unknown>)[path.split(/[.[]/)[0]!];
}

/** An input keeps its idempotency key, so sending it again after a lost reply returns what it has started. */
function useKeys(): (input: object) => string {
  const keys = useRef(new Map<string, string>());
  return (input) => {
    const text = JSON.stringify(input);
    const key = keys.current.get(text) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
    keys.current.set(text, key);
    return key;
  };
}

/** Sends a request only after its dry run has been shown, and only if it would still have that effect. */
export function useSubmission<Input extends { reason?: string | null }, Reply extends { repeated: boolean }>(
  options: Options<Input, Reply>,
): Submission<Reply> {
  const { input, facts, effectOf, onStarted } = options;
  const [shown, setShown] = useState<Preview<Input, Reply>>();
  const [refused, setRefused] = useState<{ input: Input; error: Error }>();
  const overridable = useOverridable();
  const keyOf = useKeys();

  function send(asked: { input: Input; override?: Override }, dryRun: boolean): Promise<Reply> {
    const whole = { ...asked.input, ...asked.override };
    return options.send(whole, keyOf(whole), dryRun);
  }

  const previewing = useMutation({
    async mutationFn(asked: { input: Input; facts: unknown }): Promise<void> {
      setShown(undefined);
      setRefused(undefined);
      await overridable(async (override) => {
        const reply = await send({ ...asked, override }, true);
        setShown({ ...asked, override, reply });
      }, asked.input.reason ?? undefined);
    },
    onError: (error, asked) => setRefused({ input: asked.input, error }),
  });

  const starting = useMutation({
    async mutationFn(previewed: Preview<Input, Reply>): Promise<Reply | undefined> {
      setRefused(undefined);
      // Targets are only polled, so this dry run may see a change that the page has not yet.
      const latest = await send(previewed, true);
      if (latest.repeated) return latest;
      if (isEqual(effectOf(latest), effectOf(previewed.reply))) return send(previewed, false);
      setShown({ ...previewed, outdated: true });
      return undefined;
    },
    onError(error, previewed) {
      setRefused({ input: previewed.input, error });
      if (!(error instanceof ApiError && error.transient)) setShown(undefined);
    },
  });

  // A preview that is void stays so, also if the edit or the change is taken back. The rollout that is being started
  // changes its target too, which does not count.
  if (shown && !isEqual(shown.input, input)) setShown(undefined);
  else if (shown && !shown.outdated && !starting.isPending && !isEqual(shown.facts, facts)) {
    setShown({ ...shown, outdated: true });
  }
  const preview = shown?.outdated ? undefined : shown;
  const fields = refused?.error instanceof ApiError ? refused.error.fields : [];
  return {
    preview,
    outdated: Boolean(shown?.outdated),
    pending: previewing.isPending || starting.isPending,
    error: refused && isEqual(refused.input, input) ? refused.error : undefined,
    faults: fields.filter(({ path }) => refused && isEqual(fieldAt(refused.input, path), fieldAt(input, path))),
    dryRun: () => previewing.mutate({ input, facts }),
    start: () => preview && starting.mutate(preview, { onSuccess: (reply) => reply && onStarted(reply) }),
  };
}
