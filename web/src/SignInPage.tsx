import { useMutation } from "@tanstack/react-query";
import type { Settings } from "./api/oidc";
import { oidcSettings, signIn } from "./api/session";
import logo from "./logo.svg";
import { ErrorNotice } from "./parts/Page";

async function redirectToIssuer(settings: Settings): Promise<void> {
  const oidc = await import("./api/oidc");
  await oidc.beginSignIn(settings);
}

export function SignInPage({ notice }: { notice?: string }): React.JSX.Element {
  const redirect = useMutation({ mutationFn: redirectToIssuer });
  const settings = oidcSettings;
  return (
    <main className="sign-in card">
      <h1 className="brand">
        <img src={logo} alt="" width={32} height={32} />
        Tidegate
      </h1>
      {notice && (
        <p role="alert" className="notice warn">
          {notice}
        </p>
      )}
      <ErrorNotice error={redirect.error} />
      {settings && !settings.authorizeUrl && (
        <p className="notice warn">The server has not reached {settings.issuer} yet. Reload to try again.</p>
      )}
      {settings?.authorizeUrl && (
        <button className="primary" onClick={() => redirect.mutate(settings)}>
          Sign in with {new URL(settings.issuer).host}
        </button>
      )}
      <form action={(form) => signIn(form.get("token") as string)}>
        <label>
          {settings ? "Or paste a token" : "Paste a token"}
          <input name="token" type="password" required autoComplete="off" />
        </label>
        <button className={settings ? undefined : "primary"}>Use this token</button>
      </form>
      <p className="muted">
        An administrator makes one with <code>tidegate token</code>. It is kept only in this tab.
      </p>
    </main>
  );
}
