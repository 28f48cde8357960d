import { type ReactNode, useEffect, useId, useRef, useState } from "react";
import { Link } from "wouter";
import { useOutage } from "../api/outage";
import { ApiError, type FieldError } from "../api/request";
import { isRepeatedClick } from "../parts/Confirm";
import { useMayOverride } from "../parts/override";
import { Card } from "../parts/Page";
import { offInOutage } from "../rollouts/rights";
import { FormFaults } from "./Field";
import type { Submission } from "./useSubmission";

interface Props<Reply> {
  /** What the form starts, such as "rollout". */
  noun: string;
  submission: Submission<Reply>;
  /** What is plainly wrong with the entries. The server judges the rest. */
  typingFaults: FieldError[];
  missingRole?: string;
  /** What must be entered or mended before there is a request. */
  incomplete?: string;
  curl: string;
  /** Empties the form. It is undefined while there is nothing to discard. */
  onDiscard?: () => void;
  pathOf: (reply: Reply) => string;
  describe: (reply: Reply) => ReactNode;
  children: ReactNode;
}

/** Surrounds the fields of a form that starts something. Submitting it only previews; the preview has the start. */
export function StartForm<Reply extends { name: string; repeated: boolean }>(props: Props<Reply>): React.JSX.Element {
  const { noun, submission, typingFaults, curl, onDiscard } = props;
  const { error, pending } = submission;
  const form = useRef<HTMLFormElement>(null);
  const whyId = useId();
  const [copied, setCopied] = useState<{ curl: string; note: string }>();
  const outage = useOutage() && offInOutage;
  const incomplete = props.incomplete ?? (typingFaults.length > 0 ? "Mend the marked fields first." : undefined);
  const whyOff = props.missingRole ?? outage ?? incomplete;

  // Only a new refusal moves the focus. An old one comes back when an edit is taken back.
  const lastError = useRef<Error>(undefined);
  useEffect(() => {
    if (!error || error === lastError.current) return;
    lastError.current = error;
    form.current?.querySelector<HTMLElement>("[aria-invalid=true]")?.focus();
  }, [error]);

  function onSubmit(event: React.SyntheticEvent): void {
    event.preventDefault();
    if (!whyOff && !pending) submission.dryRun();
  }

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(curl);
      setCopied({ curl, note: "Copied:" });
    } catch {
      setCopied({ curl, note: "The browser keeps the clipboard closed; copy it from here:" });
    }
  }

  return (
    <form ref={form} className="start" aria-label={`New ${noun}`} onSubmit={onSubmit}>
      <FormFaults value={[...typingFaults, ...submission.faults]}>{props.children}</FormFaults>
      <div className="buttons">
        <button
          className={submission.preview ? undefined : "primary"}
          aria-disabled={Boolean(whyOff) || pending}
          aria-describedby={whyId}
        >
          Preview
        </button>
        <button type="button" disabled={Boolean(incomplete)} onClick={() => void copy()}>
          Copy as curl
        </button>
        <button type="button" className="quiet" aria-disabled={!onDiscard} onClick={onDiscard}>
          Discard my entries
        </button>
        <span id={whyId} className="muted small">
          {whyOff ?? (pending && "Asking the server…")}
        </span>
      </div>
      {error && <Refusal error={error} />}
      {submission.outdated && (
        <p role="alert" className="notice warn">
          The preview no longer holds, because the cluster has changed since. Preview again.
        </p>
      )}
      {copied?.curl === curl && (
        <div role="status">
          <p className="muted small">{copied.note}</p>
          <pre>{curl}</pre>
        </div>
      )}
      {submission.preview && <PreviewCard {...props} preview={submission.preview} whyOff={whyOff} />}
    </form>
  );
}

function Refusal({ error }: { error: Error }): React.JSX.Element {
  const mayOverride = useMayOverride();
  const { policy, rule } = error instanceof ApiError ? error : {};
  return (
    <div role="alert" className="notice bad">
      {policy && (
        <strong>
          The rule {rule} of policy {policy} refuses this.
        </strong>
      )}
      <p>{error.message}</p>
      {policy && !mayOverride(policy) && <p>Only an admin of {policy.split("/")[0]} can override it.</p>}
    </div>
  );
}

function PreviewCard<Reply extends { name: string; repeated: boolean }>(
  props: Props<Reply> & { preview: NonNullable<Submission<Reply>["preview"]>; whyOff?: string },
): React.JSX.Element {
  const { noun, submission, whyOff } = props;
  const { reply, override } = props.preview;
  const disabled = Boolean(whyOff) || submission.pending;
  // The focus goes to the text and not to the button, so that Enter pressed twice starts nothing.
  const lead = useRef<HTMLParagraphElement>(null);
  useEffect(() => lead.current?.focus(), []);
  if (reply.repeated) {
    return (
      <p role="status" className="notice warn">
        The same request has already started <Link href={props.pathOf(reply)}>{reply.name}</Link>.
      </p>
    );
  }
  return (
    <Card title="Preview">
      <p ref={lead} tabIndex={-1} className="muted">
        The server accepts this. Nothing has been stored.
      </p>
      {override && <p className="notice warn">It overrides the rules in its way, with the reason: {override.reason}</p>}
      {props.describe(reply)}
      <div className="buttons">
        <button
          type="button"
          className={override ? "danger" : "primary"}
          aria-disabled={disabled}
          onClick={(event) => disabled || isRepeatedClick(event) || submission.start()}
        >
          Start {noun}
        </button>
        <span className="muted small">{whyOff}</span>
      </div>
    </Card>
  );
}
