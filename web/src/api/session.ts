import { create } from "zustand";
import type { Settings } from "./oidc";

/** The token lives in this tab's session storage, and never in a URL that is sent anywhere. */
const tokenKey = "token";

interface Session {
  signedIn: boolean;
  /** Tells someone who was signed out why. */
  notice?: string;
}

export const useSession = create<Session>(() => ({ signedIn: storedToken() !== null }));

export function storedToken(): string | null {
  return sessionStorage.getItem(tokenKey);
}

export function isSignedIn(): boolean {
  return useSession.getState().signedIn;
}

const meta = document.querySelector<HTMLMetaElement>("meta[name=sign-in]");
export const oidcSettings: Settings | undefined = meta ? (JSON.parse(meta.content) as Settings) : undefined;

export function signIn(token: string): void {
  sessionStorage.setItem(tokenKey, token.trim().replace(/^Bearer\s+/i, ""));
  useSession.setState({ signedIn: true, notice: undefined });
}

export function signOut(notice?: string): void {
  sessionStorage.clear();
  useSession.setState({ signedIn: false, notice });
}

function expiresSoon(token: string): boolean {
  try {
    const base64url = token.split(".")[1] ?? "";
    const base64 = base64url.replaceAll("-", "+").replaceAll("_", "/");
    const payload = JSON.parse(atob(base64)) as { exp: number };
    return payload.exp * 1000 < Date.now() + 30_000;
  } catch {
    return false;
  }
}

/** Concurrent requests share one renewal, because an issuer may accept a refresh token only once. */
let renewal: Promise<void> | undefined;

async function renew(settings: Settings): Promise<void> {
  try {
    const oidc = await import("./oidc");
    const token = await oidc.renew(settings);
    if (token && isSignedIn()) sessionStorage.setItem(tokenKey, token);
  } catch {
    // The old token stays. The server will refuse it, and give the reason.
  } finally {
    renewal = undefined;
  }
}

/** Returns the value of the Authorization header, after renewing a token that is about to expire. */
export async function authorization(): Promise<string> {
  if (oidcSettings && expiresSoon(storedToken() ?? "")) {
    renewal ??= renew(oidcSettings);
    await renewal;
  }
  return `Bearer ${storedToken()}`;
}

function takeLinkedToken(): void {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    history.replaceState(null, "", location.pathname + location.search);
    signOut();
    signIn(token);
  }
}

/** Takes a token from a link's fragment, or finishes a sign-in that the issuer has sent back. */
export async function signInFromUrl(): Promise<void> {
  takeLinkedToken();
  addEventListener("hashchange", () => {
    if (location.hash.startsWith("#token=")) location.reload();
  });
  if (location.pathname !== "/signin") return;
  let page = "/";
  try {
    if (oidcSettings && location.search) {
      const oidc = await import("./oidc");
      const result = await oidc.finishSignIn(oidcSettings);
      signIn(result.token);
      page = result.page;
    }
  } catch (cause) {
    signOut(`Signing in failed: ${(cause as Error).message}`);
  }
  history.replaceState(null, "", page);
}
