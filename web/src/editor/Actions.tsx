// The controls by which a list or a page leads to the editor.
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useContext } from "react";
import { Link, useLocation } from "wouter";
import { useOutage } from "../api/outage";
import { useMissingRole, Viewer } from "../api/rights";
import type { Role } from "../generated/graphql";
import { ask } from "../parts/Confirm";
import { useParameter } from "../parts/Filters";
import { ErrorNotice } from "../parts/Page";
import { offInOutage } from "../rollouts/rights";
import "../styles/objects.css";
import type { Kind, Ref } from "./kind";

/** Says why the viewer cannot write now, if that is so. */
export function useWhyOff(namespace: string, role: Role): string | undefined {
  const missingRole = useMissingRole(namespace, role);
  const outage = useOutage();
  return missingRole ?? (outage && offInOutage);
}

/** Returns the viewer's namespace, if they have a role in just one. */
export function useOnlyNamespace(): string | undefined {
  const [first, ...others] = useContext(Viewer)?.grants ?? [];
  return others.length === 0 && first?.namespace !== "*" ? first?.namespace : undefined;
}

export function NewLink({ kind }: { kind: Kind }): React.JSX.Element {
  const [namespace] = useParameter("namespace");
  const query = namespace ? `?${new URLSearchParams({ namespace })}` : "";
  return (
    <Link className="button primary" href={`${kind.listPath}/new${query}`}>
      New {kind.noun}
    </Link>
  );
}

/** Offers to edit and to delete an object, after any other controls. */
export function Actions(props: {
  kind: Kind;
  object: Ref & { rollout?: string | null };
  children?: ReactNode;
}): React.JSX.Element {
  const { kind, children } = props;
  const { namespace, name, rollout } = props.object;
  const [location, navigate] = useLocation();
  const held = rollout ? `It cannot change while its rollout ${rollout} is live.` : undefined;
  const off = useWhyOff(namespace, kind.role) ?? held;

  async function remove(): Promise<void> {
    const confirmed = await ask(`Delete the ${kind.noun} ${name} in ${namespace}?`, kind.deletion, "Delete");
    if (!confirmed) return;
    await kind.remove({ namespace, name });
    if (location !== kind.listPath) navigate(kind.listPath);
  }
  const deleting = useMutation({ mutationFn: remove });

  return (
    <div className="object-actions">
      <div className="buttons">
        {children}
        <button type="button" disabled={!!off} onClick={() => navigate(`${kind.listPath}/${namespace}/${name}/edit`)}>
          Edit
        </button>
        <button type="button" className="warning" disabled={!!off} onClick={() => deleting.mutate()}>
          Delete
        </button>
      </div>
      {off && <p className="muted small">{off}</p>}
      <ErrorNotice error={deleting.error} />
    </div>
  );
}
