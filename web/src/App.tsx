import { Link, Route, Switch, useLocation } from "wouter";
import { QueryCache } from "./api/cache";
import { useOutage } from "./api/outage";
import { useApiQuery } from "./api/query";
import { request } from "./api/request";
import { Viewer } from "./api/rights";
import { signOut, useSession } from "./api/session";
import { graphql } from "./generated";
import logo from "./logo.svg";
import { Confirm } from "./parts/Confirm";
import { Empty, Page, Loading } from "./parts/Page";
import { PlacementPage } from "./placements/PlacementPage";
import { PlacementsPage } from "./placements/PlacementsPage";
import { PoolsPage } from "./pools/PoolsPage";
import { NewRolloutPage } from "./rollouts/NewRolloutPage";
import { OverviewPage } from "./rollouts/OverviewPage";
import { RolloutPage } from "./rollouts/RolloutPage";
import { SidecarSetPage } from "./sidecars/SidecarSetPage";
import { SidecarsPage } from "./sidecars/SidecarsPage";
import { SignInPage } from "./SignInPage";
import { toggleTheme } from "./theme";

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

const sections = [
  { path: "/", label: "Rollouts", covers: /^\/($|rollouts|new)/ },
  { path: "/sidecars", label: "Sidecars", covers: /^\/sidecars/ },
  { path: "/pools", label: "Pools", covers: /^\/pools/ },
  { path: "/placements", label: "Placements", covers: /^\/placements/ },
];

export function App(): React.JSX.Element {
  const { signedIn, notice } = useSession();
  // The key discards the cache at sign-out, so that nobody sees what was loaded with another token.
  return <QueryCache key={String(signedIn)}>{signedIn ? <SignedIn /> : <SignInPage notice={notice} />}</QueryCache>;
}

function SignedIn(): React.JSX.Element {
  const outage = useOutage();
  // The server may come back from an outage with other roles for the viewer.
  const { data, error } = useApiQuery(["viewer"], () => request(viewerQuery, {}), { version: outage?.since });
  const [location] = useLocation();
  return (
    <Viewer value={data?.viewer}>
      <header className="top">
        <a className="skip" href="#content">
          Skip to the content
        </a>
        <Link href="/" className="brand">
          <img src={logo} alt="" width={24} height={24} />
          Tidegate
        </Link>
        <nav aria-label="Sections">
          {sections.map(({ path, label, covers }) => (
            <Link key={path} href={path} aria-current={covers.test(location) ? "page" : undefined}>
              {label}
            </Link>
          ))}
        </nav>
        <span className="who" title={data?.viewer.subject}>
          {data?.viewer.subject}
        </span>
        <button className="quiet" onClick={toggleTheme} aria-label="Switch between light and dark">
          ◐
        </button>
        <button className="quiet" onClick={() => signOut()}>
          Sign out
        </button>
      </header>
      <main id="content" tabIndex={-1} className={outage && "stale"}>
        {outage && (
          <p role="alert" className="notice warn outage">
            <strong>Not live since {outage.since.toLocaleTimeString()}:</strong> {outage.why}. What you see may be out
            of date. Connecting again…
          </p>
        )}
        {data ? <Routes /> : <Loading error={error} />}
      </main>
      <Confirm />
    </Viewer>
  );
}

/** web.go lists the same paths. */
function Routes(): React.JSX.Element {
  return (
    <Switch>
      <Route path="/" component={OverviewPage} />
      <Route path="/new" component={NewRolloutPage} />
      <Route path="/rollouts/:namespace/:name">
        {(ref) => <RolloutPage key={`${ref.namespace}/${ref.name}`} {...ref} />}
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
          <Empty>Nothing is at this address.</Empty>
        </Page>
      </Route>
    </Switch>
  );
}
