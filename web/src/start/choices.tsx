// The namespaces and targets that a form offers.
import type { ReactNode } from "react";
import { useNamespaces } from "../api/namespaces";
import { useApiQuery } from "../api/query";
import { useParameter } from "../parts/Filters";
import { idOf, listTargets, type Target } from "../rollouts/targets";

const pollMs = 5000;

interface Choices {
  /** Undefined until they are loaded. */
  namespaces?: string[];
  /** The one in the address, or else the viewer's only one. */
  namespace: string;
  targets?: Target[];
  error?: Error;
}

export function useChoices(): Choices {
  const { data: namespaces, error } = useNamespaces();
  const [chosen] = useParameter("namespace");
  const namespace = chosen || (namespaces?.length === 1 ? namespaces[0]! : "");
  const targets = useApiQuery(["targets", namespace], () => listTargets(namespace), { pollMs });
  return { namespaces, namespace, targets: targets.data, error: error ?? targets.error };
}

export function NamespaceField(props: { choices: Choices; onChange: (namespace: string) => void }): React.JSX.Element {
  const { namespace, namespaces } = props.choices;
  return (
    <label>
      Namespace
      <select value={namespace} onChange={(event) => props.onChange(event.target.value)}>
        <option value="">Choose…</option>
        {namespaces?.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </label>
  );
}

export function TargetOptions({ targets }: { targets?: Target[] }): ReactNode {
  return targets?.map((target) => (
    <option key={idOf(target)} value={idOf(target)}>
      {target.kind} {target.name}
      {target.rollout && ` (busy with ${target.rollout})`}
    </option>
  ));
}
