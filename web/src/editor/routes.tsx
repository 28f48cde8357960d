import { lazy, Suspense } from "react";
import { Route } from "wouter";
import { Loading } from "../parts/Page";
import type { ListName } from "./EditorPage";
import type { Ref } from "./kind";

// The editor brings a YAML parser, which the other pages need not wait for.
const EditorPage = lazy(() => import("./EditorPage"));

const lists: ListName[] = ["policies", "sidecars", "pools", "placements"];

function page(list: ListName, object?: Ref): React.JSX.Element {
  return (
    <Suspense fallback={<Loading />}>
      <EditorPage key={[list, object?.namespace, object?.name].join("/")} list={list} object={object} />
    </Suspense>
  );
}

export const editorRoutes = lists.flatMap((list) => [
  <Route key={`new ${list}`} path={`/${list}/new`}>
    {() => page(list)}
  </Route>,
  <Route<Ref> key={`edit ${list}`} path={`/${list}/:namespace/:name/edit`}>
    {({ namespace, name }) => page(list, { namespace, name })}
  </Route>,
]);
