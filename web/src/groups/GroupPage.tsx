import { useLive } from "../api/live";
import { plural } from "../parts/format";
import { MissingPage } from "../parts/Page";
import { About } from "../rollouts/About";
import { History } from "../rollouts/History";
import { Progress, ReleasePage } from "../rollouts/ReleasePage";
import type { Ref } from "../rollouts/status";
import { MemberGrid, MemberLink } from "./MemberGrid";
import { oneGroup } from "./queries";

export function GroupPage(ref: Ref): React.JSX.Element {
  const { items, error } = useLive(oneGroup, { ...ref });
  const group = items?.[0];
  if (!group) return <MissingPage {...ref} noun="group" loaded={Boolean(items)} error={error} />;
  const status = (
    <>
      {group.members
        .filter(({ atFault }) => atFault)
        .map((member) => (
          <p key={member.name}>
            The member at fault is <MemberLink namespace={group.namespace} member={member} />.
          </p>
        ))}
      <Progress of={group} />
    </>
  );
  return (
    <ReleasePage
      key={group.uid}
      release={group}
      subject={`group of ${plural(group.members.length, "member")}`}
      status={status}
      aboveBatches={<MemberGrid group={group} />}
    >
      <div className="pair">
        <History history={group.history} />
        <About release={group} />
      </div>
    </ReleasePage>
  );
}
