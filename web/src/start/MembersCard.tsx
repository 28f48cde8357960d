import { useRef, useState } from "react";
import { isWorkload } from "../kinds";
import { isRepeatedClick } from "../parts/Confirm";
import { Card } from "../parts/Page";
import { idOf, type Target } from "../rollouts/targets";
import { ImageFields } from "./ChangeCard";
import { TargetOptions } from "./choices";
import type { Editing } from "./common";
import { Checkbox } from "./Field";
import { type GroupEntries, type Member, newMember, targetOf, withoutMember } from "./group";

export function MembersCard({
  entries,
  edit,
  targets,
}: Editing<GroupEntries> & { targets: Target[] }): React.JSX.Element {
  const { members } = entries;
  const chooser = useRef<HTMLSelectElement>(null);
  const [chosenId, choose] = useState("");
  const others = targets.filter((target) => !members.some((member) => idOf(member.target) === idOf(target)));
  const chosen = others.find((target) => idOf(target) === chosenId);

  function add(): void {
    if (!chosen) return;
    edit({ members: [...members, newMember(chosen, members)] });
    choose("");
  }

  function remove(name: string): void {
    edit(withoutMember(entries, name));
    // The member's own button goes, and the keyboard would lose its place.
    chooser.current?.focus();
  }

  return (
    <Card title="Members">
      <div className="buttons">
        <select
          ref={chooser}
          aria-label="Target to add"
          value={chosenId}
          onChange={(event) => choose(event.target.value)}
        >
          <option value="">Choose a target…</option>
          <TargetOptions targets={others} />
        </select>
        <button type="button" aria-disabled={!chosen} onClick={add}>
          Add the member
        </button>
      </div>
      {members.map((member, i) => (
        <MemberFields
          key={member.name}
          member={member}
          target={targetOf(member, targets)}
          path={`members[${i}]`}
          onChange={(change) => edit({ members: members.with(i, { ...member, ...change }) })}
          onRemove={() => remove(member.name)}
        />
      ))}
    </Card>
  );
}

function MemberFields(props: {
  member: Member;
  target?: Target;
  path: string;
  onChange: (change: Partial<Member>) => void;
  onRemove: () => void;
}): React.JSX.Element {
  const { member, target, path, onChange, onRemove } = props;
  return (
    <div className="member" role="group" aria-label={`Member ${member.name}`}>
      <div className="heading">
        <p>
          <strong>{member.name}</strong>{" "}
          <span className="muted small">
            {member.target.kind} {member.target.name}
          </span>
        </p>
        <button type="button" className="quiet" onClick={(event) => isRepeatedClick(event) || onRemove()}>
          Remove
        </button>
      </div>
      {!target && <p className="notice bad">It no longer exists.</p>}
      {target?.rollout && <p className="notice warn">It is busy with the rollout {target.rollout}.</p>}
      {target && !member.restart && (
        <ImageFields
          target={target}
          typed={member.images}
          path={`${path}.images`}
          onChange={(images) => onChange({ images })}
        />
      )}
      {isWorkload(member.target) && (
        <Checkbox checked={member.restart} onChange={(restart) => onChange({ restart })}>
          Only restart it, with the same images
        </Checkbox>
      )}
    </div>
  );
}
