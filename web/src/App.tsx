import { Link, Route, Switch } from "wouter";
import { QueryCache } from "./api/cache";
import { useOutage } from "./api/outage";
import { useApiQuery } from "./api/query";
import { request } from "./api/request";
import { Viewer } from "./api/rights";
import { useSession } from "./api/session";
import { editorRoutes } from "./editor/routes";
import { graphql } from "./generated";
import { GroupPage } from "./groups/GroupPage";
import { HistoryPage } from "./history/HistoryPage";
import { NeedsYouPage } from "./overview/NeedsYouPage";
import { RolloutsPage } from "./overview/RolloutsPage";
import { Confirm } from "./parts/Confirm";
import { Empty, Page, Loading } from "./parts/Page";
import { Shell } from "./parts/Shell";
import { PlacementPage } from "./placements/PlacementPage";
import { PlacementsPage } from "./placements/PlacementsPage";
import { PoliciesPage } from "./policies/PoliciesPage";
import { PolicyPage } from "./policies/PolicyPage";
import { PoolsPage } from "./pools/PoolsPage";
import { NewRolloutPage } from "./rollouts/NewRolloutPage";
import { RolloutPage } from "./rollouts/RolloutPage";
import { SidecarSetPage } from "./sidecars/SidecarSetPage";
import { SidecarsPage } from "./sidecars/SidecarsPage";
import { SignInPage } from "./SignInPage";
import { NewGroupPage } from "./start/NewGroupPage";
import { WorkloadPage } from "./workloads/WorkloadPage";
import { WorkloadsPage } from "./workloads/WorkloadsPage";

const viewerQuery = graphql(`
  query Viewer {
    viewer {
      subject
      grants {
        namespace
        role
      }
    }
  }
`);

export function App(): React.JSX.Element {
  const { signedIn, notice } = useSession();
  // The key discards the cache at sign-out, so that nobody sees what was loaded with another token.
  return <QueryCache key={String(signedIn)}>{signedIn ? <SignedIn /> : <SignInPage notice={notice} />}</QueryCache>;
}

function SignedIn(): React.JSX.Element {
  const outage = useOutage();
  // The server may come back from an outage with other roles for the viewer.
  const { data, error } = useApiQuery(["viewer"], () => request(viewerQuery, {}), { version: outage?.since });
  return (
    <Viewer value={data?.viewer}>
      <Shell subject={data?.viewer.subject}>{data ? <Routes /> : <Loading error={error} />}</Shell>
      <Confirm />
    </Viewer>
  );
}

/** web.go lists the same paths. */
function Routes(): React.JSX.Element {
  return (
    <Switch>
      <Route path="/" component={NeedsYouPage} />
      <Route path="/rollouts" component={RolloutsPage} />
      <Route path="/history" component={HistoryPage} />
      <Route path="/new" component={NewRolloutPage} />
      <Route path="/rollouts/:namespace/:name">
        {(ref) => <RolloutPage key={`${ref.namespace}/${ref.name}`} {...ref} />}
      </Route>
      <Route path="/groups/:namespace/:name">
        {(ref) => <GroupPage key={`${ref.namespace}/${ref.name}`} {...ref} />}
      </Route>
      <Route path="/groups/new" component={NewGroupPage} />
      <Route path="/workloads" component={WorkloadsPage} />
      <Route path="/workloads/:namespace/:kind/:name">{(ref) => <WorkloadPage {...ref} />}</Route>
      {editorRoutes}
      <Route path="/policies" component={PoliciesPage} />
      <Route path="/policies/:namespace/:name">
        {(ref) => <PolicyPage key={`${ref.namespace}/${ref.name}`} {...ref} />}
      </Route>
      <Route path="/sidecars" component={SidecarsPage} />
      <Route path="/sidecars/:namespace/:name">
        {(ref) => <SidecarSetPage key={`${ref.namespace}/${ref.name}`} {...ref} />}
      </Route>
      <Route path="/pools" component={PoolsPage} />
      <Route path="/placements" component={PlacementsPage} />
      <Route path="/placements/:namespace/:name">
        {(ref) => <PlacementPage key={`${ref.namespace}/${ref.name}`} {...ref} />}
      </Route>
      <Route>
        <Page title="No such page">
          <Empty>
            Nothing is at this address. <Link href="/">See what needs you</Link>.
          </Empty>
        </Page>
      </Route>
    </Switch>
  );
}
