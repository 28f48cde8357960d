import { useSearchParams } from "wouter";
import { useApiQuery } from "../api/query";
import { Loading, Page } from "../parts/Page";
import { placementEditor } from "../placements/editor";
import { policyEditor } from "../policies/editor";
import { poolEditor } from "../pools/editor";
import { sidecarSetEditor } from "../sidecars/editor";
import { useOnlyNamespace } from "./Actions";
import { Editor } from "./Editor";
import type { EditableKind, Ref } from "./kind";
import { toYaml } from "./yaml";

const kinds = { policies: policyEditor, sidecars: sidecarSetEditor, pools: poolEditor, placements: placementEditor };

export type ListName = keyof typeof kinds;

/** The page that edits an object of a list, or without one creates it. */
export default function EditorPage({ list, object }: { list: ListName; object?: Ref }): React.JSX.Element {
  return object ? <EditPage kind={kinds[list]} {...object} /> : <NewPage kind={kinds[list]} />;
}

function NewPage({ kind }: { kind: EditableKind }): React.JSX.Element {
  const [parameters] = useSearchParams();
  const onlyNamespace = useOnlyNamespace();
  const namespace = parameters.get("namespace") ?? onlyNamespace ?? "";
  return (
    <Page title={`New ${kind.noun}`}>
      <Editor kind={kind} initial={{ namespace, name: "", text: toYaml(kind.blank(parameters)) }} />
    </Page>
  );
}

function EditPage({ kind, namespace, name }: { kind: EditableKind } & Ref): React.JSX.Element {
  const { data, error } = useApiQuery(["spec", kind.noun, namespace, name], () => kind.read({ namespace, name }));
  return (
    <Page title={`Edit ${name}`} about={`${namespace} · ${kind.noun}`}>
      {data ? (
        <Editor kind={kind} initial={{ namespace, name, base: data.spec, text: toYaml(data.spec) }} />
      ) : (
        <Loading error={error} />
      )}
    </Page>
  );
}
