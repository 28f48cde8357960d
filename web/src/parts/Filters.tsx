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

/** Narrows items by namespace, and by words that `text` must all hold. */
export function useFilters<T extends { namespace: string; scope?: string | null }>(
  items: T[],
  text: (item: T) => string,
): Filtered<T> {
  const [namespace, setNamespace] = useParameter("namespace");
  const [search, setSearch] = useParameter("search");
  const namespaceOf = (item: T): string => item.scope ?? item.namespace;
  const words = search.toLowerCase().split(/\s+/);
  const namespaces = [...new Set([namespace, ...items.map(namespaceOf)])].filter(Boolean).sort();
  function matches(item: T): boolean {
    if (namespace && namespaceOf(item) !== namespace) return false;
    const haystack = text(item).toLowerCase();
    return words.every((word) => haystack.includes(word));
  }
  return {
    key: `${namespace} ${search}`,
    shown: items.filter(matches),
    controls: (
      <div className="filters" role="search">
        <select aria-label="Namespace" value={namespace} onChange={(event) => setNamespace(event.target.value)}>
          <option value="">All namespaces</option>
          {namespaces.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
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
