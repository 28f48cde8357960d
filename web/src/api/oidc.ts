import { type User, UserManager } from "oidc-client-ts";

/** The server writes these into the page. */
export interface Settings {
  issuer: string;
  clientId: string;
  scopes: string;
  authorizeUrl: string;
  tokenUrl: string;
  useIdToken: boolean;
}

function userManager(settings: Settings): UserManager {
  return new UserManager({
    authority: settings.issuer,
    client_id: settings.clientId,
    scope: settings.scopes,
    redirect_uri: `${location.origin}/signin`,
    automaticSilentRenew: false,
    metadata: {
      issuer: settings.issuer,
      authorization_endpoint: settings.authorizeUrl,
      token_endpoint: settings.tokenUrl,
    },
  });
}

function tokenOf(settings: Settings, user: User): string {
  return (settings.useIdToken ? user.id_token : user.access_token) ?? "";
}

/** Redirects to the issuer, by the code flow with PKCE. */
export function beginSignIn(settings: Settings): Promise<void> {
  return userManager(settings).signinRedirect({ state: location.pathname + location.search });
}

export async function finishSignIn(settings: Settings): Promise<{ token: string; page: string }> {
  const user = await userManager(settings).signinRedirectCallback();
  return { token: tokenOf(settings, user), page: user.state as string };
}

/** Returns nothing where the issuer gave no refresh token. */
export async function renew(settings: Settings): Promise<string | undefined> {
  const users = userManager(settings);
  const stored = await users.getUser();
  if (!stored?.refresh_token) return undefined;
  const user = await users.signinSilent();
  return user ? tokenOf(settings, user) : undefined;
}
