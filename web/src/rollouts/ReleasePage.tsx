import { type ReactNode, useRef, useState } from "react";
import { Entry } from "../history/Entry";
import { Bar } from "../parts/Marks";
import { Card, Page } from "../parts/Page";
import { Ago } from "../parts/time";
import "../styles/release.css";
import { linkToSibling } from "./About";
import { Checks } from "./Checks";
import { Controls } from "./Controls";
import { FailingPods } from "./FailingPods";
import { explainCause, messageOf } from "./message";
import { same } from "./plan";
import { beginEdit, type Edit, Resize } from "./Resize";
import { useWhyOff } from "./rights";
import { hasEnded, isSteerable, type ReleaseDetails, RolloutBadge, statusOf } from "./status";
import { Timeline } from "./Timeline";
import { Undone } from "./Undone";

const warningConditions = ["UnapprovedSpread", "RulesDiffer"];

/** What the pages of a rollout and of a group share: the commands, the status, the batches and their checks. */
export function ReleasePage(props: {
  release: ReleaseDetails;
  /** What it changes, for the line beneath the title. */
  subject: ReactNode;
  /** More for the status. */
  status?: ReactNode;
  aboveBatches?: ReactNode;
  children: ReactNode;
}): React.JSX.Element {
  const { release } = props;
  const [edit, setEdit] = useState<Edit>();
  const hasUnsavedEdits = edit && !same(edit.base, edit.drafts);
  const about = (
    <>
      {release.namespace} · {props.subject} · created <Ago at={release.createdAt} />
      {release.undoOf && <> · undoes {linkToSibling(release, release.undoOf)}</>}
    </>
  );
  return (
    <Page title={release.name} about={about} actions={<Controls rollout={release} hasUnsavedEdits={hasUnsavedEdits} />}>
      <Status release={release}>{props.status}</Status>
      {props.aboveBatches}
      <Batches release={release} edit={edit} onChange={setEdit} />
      <Checks release={release} />
      {props.children}
    </Page>
  );
}

function Status({ release, children }: { release: ReleaseDetails; children: ReactNode }): React.JSX.Element {
  const cause = explainCause(release);
  const warnings = release.conditions.filter(
    ({ type, status }) => status === "True" && warningConditions.includes(type),
  );
  const overrides = release.history.filter(({ override }) => override);
  return (
    <section className={`card status ${statusOf(release).tone}`} aria-label="Status">
      <div role="status">
        <RolloutBadge rollout={release} /> {cause && <strong>{cause}</strong>}
        <p>{messageOf(release)}</p>
      </div>
      {hasEnded(release) ? <Undone release={release} /> : <FailingPods release={release} />}
      {warnings.map(({ type, message }) => (
        <p key={type} className="notice warn">
          {message}
        </p>
      ))}
      {overrides.map((entry, i) => (
        <div key={i} className="notice warn">
          <Entry entry={{ ...entry, resize: null }} />
        </div>
      ))}
      {children}
    </section>
  );
}

export function Progress({
  of,
}: {
  of: Pick<ReleaseDetails, "replicas" | "updatedReplicas" | "updatedReadyReplicas">;
}): React.JSX.Element {
  const { replicas, updatedReplicas, updatedReadyReplicas } = of;
  const coming = updatedReplicas - updatedReadyReplicas;
  return <Bar done={updatedReadyReplicas} coming={coming} of={replicas} unit="updated and ready" />;
}

function Batches(props: { release: ReleaseDetails; edit?: Edit; onChange: (edit?: Edit) => void }): React.JSX.Element {
  const { release, edit, onChange } = props;
  const whyOff = useWhyOff(release).steer;
  const opener = useRef<HTMLButtonElement>(null);
  const isOff = Boolean(whyOff ?? edit);

  function close(): void {
    onChange(undefined);
    opener.current?.focus();
  }

  const button = (
    <button ref={opener} aria-disabled={isOff} title={whyOff} onClick={() => isOff || onChange(beginEdit(release))}>
      Edit batches
    </button>
  );
  return (
    <Card title="Batches" actions={isSteerable(release) && button}>
      <Timeline rollout={release} />
      {edit && <Resize release={release} edit={edit} onChange={onChange} onDone={close} />}
    </Card>
  );
}
