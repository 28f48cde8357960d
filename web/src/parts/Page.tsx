import { type ReactNode, useEffect } from "react";
import { useHeadingFocus } from "./focus";

export function Page(props: {
  title: string;
  about?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}): React.JSX.Element {
  const heading = useHeadingFocus();
  useEffect(() => {
    document.title = `${props.title} · Tidegate`;
  }, [props.title]);
  return (
    <>
      <div className="heading">
        <div>
          <h1 ref={heading} tabIndex={-1}>
            {props.title}
          </h1>
          {props.about && <p className="muted">{props.about}</p>}
        </div>
        {props.actions}
      </div>
      {props.children}
    </>
  );
}

export function Card(props: { title: string; actions?: ReactNode; children: ReactNode }): React.JSX.Element {
  return (
    <section className="card" aria-label={props.title}>
      <div className="heading">
        <h2>{props.title}</h2>
        {props.actions}
      </div>
      {props.children}
    </section>
  );
}

export function ErrorNotice({ error }: { error?: Error | null }): ReactNode {
  return (
    error && (
      <p role="alert" className="notice bad">
        {error.message}
      </p>
    )
  );
}

/** Stands in for what has not been loaded. */
export function Loading({ error }: { error?: Error }): React.JSX.Element {
  return error ? (
    <ErrorNotice error={error} />
  ) : (
    <p role="status" className="empty">
      Loading…
    </p>
  );
}

export function Empty({ children }: { children: ReactNode }): React.JSX.Element {
  return <p className="empty">{children}</p>;
}

/** Says why a filtered list shows nothing. The children stand for a list that has no items at all. */
export function NoneShown(props: {
  items?: unknown[];
  shown: unknown[];
  error?: Error;
  noun: string;
  children: ReactNode;
}): ReactNode {
  if (!props.items) return <Loading error={props.error} />;
  if (props.shown.length > 0) return null;
  return <Empty>{props.items.length === 0 ? props.children : `No ${props.noun} matches.`}</Empty>;
}

/** The page of an object that has not been loaded, or does not exist. */
export function MissingPage(props: {
  namespace: string;
  name: string;
  noun: string;
  loaded: boolean;
  error?: Error;
}): React.JSX.Element {
  return (
    <Page title={props.name}>
      {props.loaded ? (
        <Empty>
          There is no {props.noun} {props.name} in {props.namespace}.
        </Empty>
      ) : (
        <Loading error={props.error} />
      )}
    </Page>
  );
}
