import type { WholePlanFragment } from "../generated/graphql";
import { supports, unitOf } from "../kinds";
import { Card } from "../parts/Page";
import { Plan } from "../policies/Plan";
import type { Target } from "../rollouts/targets";
import type { Editing } from "./common";
import { Batches, FailureFields } from "./CommonFields";
import { batchesOf, blankPlan, defaultBatches, type Entries, type RouteKind, withPlan } from "./entries";
import { Checkbox, Segments, SelectField, TextField } from "./Field";

type Props = Editing<Entries> & { target: Target };

const sources = { policy: "The policy's plan", own: "My own batches" };

/** The plan is missing for a platform-wide policy that the viewer may not read. */
export function PlanCard({ plan, ...props }: Props & { plan?: WholePlanFragment }): React.JSX.Element {
  const { entries, edit, target } = props;
  const batches = batchesOf(entries, target);

  function choose(source: keyof typeof sources): void {
    if (source === "policy") edit(blankPlan);
    else edit(plan ? withPlan(entries, plan, target) : { batches: defaultBatches });
  }

  const choice = target.policy && (
    <Segments label="Whose plan" options={sources} value={batches ? "own" : "policy"} onChange={choose} />
  );
  return (
    <Card title="Plan" actions={choice}>
      {batches ? (
        <Batches
          drafts={batches}
          size={target.replicas}
          unit={unitOf(target)}
          traffic={Boolean(entries.routeKind)}
          onChange={(drafts) => edit({ batches: drafts })}
        />
      ) : (
        <>
          <p className="muted">
            The rollout takes the plan of policy {target.policy}.{!plan && " The preview shows it."} What you enter
            below wins over it.
          </p>
          {plan && <Plan plan={plan} />}
        </>
      )}
      <div className="fields">
        <FailureFields entries={entries} edit={edit} fallback={batches ? "Default" : "As in the plan"} />
        <BudgetFields {...props} fallback={batches ? "The target's own" : "As in the plan"} />
        {supports(target, "shiftsTraffic") && <TrafficFields {...props} fallback={batches ? "No" : "As in the plan"} />}
        {supports(target, "warmRollouts") && <StandbyFields {...props} />}
      </div>
    </Card>
  );
}

function BudgetFields({ entries, edit, target, fallback }: Props & { fallback: string }): React.JSX.Element {
  const units = `${unitOf(target)}s`;
  return (
    <>
      {supports(target, "takesMaxSurge") && (
        <TextField
          label="Max surge"
          paths={["maxSurge"]}
          value={entries.maxSurge}
          placeholder={fallback}
          hint={`How many ${units} may be above the size, such as 1 or 25%.`}
          onChange={(maxSurge) => edit({ maxSurge })}
        />
      )}
      {supports(target, "takesMaxUnavailable") && (
        <TextField
          label="Max unavailable"
          paths={["maxUnavailable"]}
          value={entries.maxUnavailable}
          placeholder={fallback}
          hint={`How many ${units} may be out of service, such as 1 or 25%.`}
          onChange={(maxUnavailable) => edit({ maxUnavailable })}
        />
      )}
    </>
  );
}

function TrafficFields({ entries, edit, fallback }: Props & { fallback: string }): React.JSX.Element {
  const { routeKind } = entries;
  return (
    <>
      <SelectField
        label="Shift requests"
        paths={["traffic"]}
        value={routeKind}
        hint="With a route, each batch can have a weight."
        onChange={(kind) => edit({ routeKind: kind as RouteKind })}
      >
        <option value="">{fallback}</option>
        <option value="httpRoute">Through an HTTPRoute</option>
        <option value="grpcRoute">Through a GRPCRoute</option>
      </SelectField>
      {routeKind && (
        <>
          <TextField
            label="Route"
            paths={[`traffic.${routeKind}`]}
            value={entries.route}
            onChange={(route) => edit({ route })}
          />
          <TextField
            label="Service"
            paths={["traffic.service"]}
            value={entries.service}
            hint="The route's backend that selects these pods."
            onChange={(service) => edit({ service })}
          />
          <TextField
            label="Drain (s)"
            paths={["traffic.drainSeconds"]}
            value={entries.drain}
            placeholder="10"
            hint="The wait after each change of the route."
            onChange={(drain) => edit({ drain })}
          />
        </>
      )}
    </>
  );
}

function StandbyFields({ entries, edit }: Props): React.JSX.Element {
  return (
    <>
      <TextField
        label="Keep warm"
        paths={["keepWarm"]}
        value={entries.keepWarm}
        hint="How many standby pods of the old template wait for an abort."
        onChange={(keepWarm) => edit({ keepWarm })}
      />
      <Checkbox checked={entries.prewarm} onChange={(prewarm) => edit({ prewarm })}>
        Prewarm: start the next batch as standby pods while a batch waits
      </Checkbox>
    </>
  );
}
