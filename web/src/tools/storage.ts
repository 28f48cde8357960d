/** A Storage that ends with the page. */
export function memoryStorage(): Pick<Storage, "getItem" | "setItem" | "removeItem" | "clear" | "length"> {
  const items = new Map<string, string>();
  return {
    getItem: (key) => items.get(key) ?? null,
    setItem: (key, value) => void items.set(key, value),
    removeItem: (key) => void items.delete(key),
    clear: () => items.clear(),
    get length() {
      return items.size;
    },
  };
}

/** Earlier releases let GraphiQL keep queries and their variables, which may hold a kubeconfig, in localStorage. */
export function forgetStoredQueries(): void {
  for (const key of Object.keys(localStorage)) {
    if (key.startsWith("graphiql:")) localStorage.removeItem(key);
  }
}
