import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { useOutageWatch } from "../api/live";
import { useOutage } from "../api/outage";
import { signOut } from "../api/session";
import logo from "../logo.svg";
import { toggleTheme } from "../theme";
import { Boundary } from "./Boundary";

const sections = [
  { path: "/", label: "Needs you", covers: /^\/$/ },
  { path: "/rollouts", label: "Rollouts", covers: /^\/(rollouts|groups|new)(\/|$)/ },
  { path: "/workloads", label: "Workloads", covers: /^\/workloads(\/|$)/ },
  { path: "/policies", label: "Policies", covers: /^\/policies(\/|$)/ },
  { path: "/sidecars", label: "Sidecars", covers: /^\/sidecars(\/|$)/ },
  { path: "/pools", label: "Pools", covers: /^\/pools(\/|$)/ },
  { path: "/placements", label: "Placements", covers: /^\/placements(\/|$)/ },
  { path: "/history", label: "History", covers: /^\/history(\/|$)/ },
];

/** What surrounds every page of someone who is signed in. */
export function Shell({ subject, children }: { subject?: string; children: ReactNode }): React.JSX.Element {
  useOutageWatch();
  const outage = useOutage();
  const [location] = useLocation();
  return (
    <>
      <Header subject={subject} />
      <main id="content" tabIndex={-1} className={outage && "stale"}>
        {outage && (
          <p role="alert" className="notice warn outage">
            <strong>Not live since {outage.since.toLocaleTimeString()}:</strong> {outage.why.replace(/\.$/, "")}. What
            you see may be out of date. Connecting again…
          </p>
        )}
        <Boundary location={location}>{children}</Boundary>
      </main>
      <footer className="bottom small">
        <a href="/explorer">GraphQL explorer</a>
        <a href="/reference">REST reference</a>
      </footer>
    </>
  );
}

function Header({ subject }: { subject?: string }): React.JSX.Element {
  const [location] = useLocation();
  return (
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
      <span className="who" title={subject}>
        {subject}
      </span>
      <button className="quiet" onClick={toggleTheme} aria-label="Switch between light and dark">
        ◐
      </button>
      <button className="quiet" onClick={() => signOut()}>
        Sign out
      </button>
    </header>
  );
}
