import type { ReactNode } from "react";
import { useSearchParams } from "wouter";

/** A filter lives in the address, so that a link shows what its sender saw. */
export function useParameter(name: string): [string, (value: string) => void] {
  const [parameters, setParameters] = useSearchParams();
  function set(value: string): void {
    const next = new URLSearchParams(location.search);
    if (value) next.set(name, value);
    else next.delete(name);
    setParameters(next, { replace: true });
  }
  return [parameters.get(name) ?? "", set];
}

interface Filtered<T> {
  shown: T[];
  /** Changes with the filters. */
  key: string;
  controls: React.JSX.Element;
}

/** A filter's choice among a few values, of which the first is "" and means all. */
export function Choice(props: {
  label: string;
  value: string;
  options: Record<string, string>;
  onChange: (value: string) => void;
}): React.JSX.Element {
  return (
    <select aria-label={props.label} value={props.value} onChange={(event) => props.onChange(event.target.value)}>
      {Object.entries(props.options).map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
}

/** The choice among the namespaces that items have. */
export function NamespaceFilter({ namespaces }: { namespaces: string[] }): React.JSX.Element {
  const [namespace, setNamespace] = useParameter("namespace");
  const names = [...new Set([namespace, ...namespaces])].filter(Boolean).sort();
  return (
    <select aria-label="Namespace" value={namespace} onChange={(event) => setNamespace(event.target.value)}>
      <option value="">All namespaces</option>
      {names.map((name) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
}

/** Narrows items by namespace, and by words that `text` must all hold. A page's own controls go into `more`. */
export function useFilters<T extends { namespace: string; scope?: string | null }>(
  items: T[],
  text: (item: T) => string,
  more?: ReactNode,
): Filtered<T> {
  const [namespace] = useParameter("namespace");
  const [search, setSearch] = useParameter("search");
  const namespaceOf = (item: T): string => item.scope ?? item.namespace;
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  function matches(item: T): boolean {
    if (namespace && namespaceOf(item) !== namespace) return false;
    if (words.length === 0) return true;
    const haystack = text(item).toLowerCase();
    return words.every((word) => haystack.includes(word));
  }
  return {
    key: `${namespace} ${search}`,
    shown: items.filter(matches),
    controls: (
      <div className="filters" role="search">
        <NamespaceFilter namespaces={items.map(namespaceOf)} />
        {more}
        <input
          type="search"
          aria-label="Search"
          placeholder="Search"
          value={search}
          onChange={(event) => setSearch(event.target.value)}
        />
      </div>
    ),
  };
}

export function byName(a: { namespace: string; name: string }, b: { namespace: string; name: string }): number {
  return a.namespace.localeCompare(b.namespace) || a.name.localeCompare(b.name);
}
