import { expect, type Page } from "@playwright/test";
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { promisify } from "node:util";
import { env } from "./environment";

/** Text that must stay text wherever a page shows it. */
export const markup = `<img src=x onerror="alert(1)">`;

async function run(program: string, args: string[], input = ""): Promise<string> {
  const running = promisify(execFile)(program, args);
  // A program that reads no input may have ended before it is written.
  running.child.stdin?.on("error", () => {}).end(input);
  return (await running).stdout.trim();
}

/** One test's namespace in the cluster of TestThePages, with kubectl and the REST API to prepare and to check it. */
export class Cluster {
  readonly namespace = `test-${randomUUID().slice(0, 8)}`;

  kubectl(...args: string[]): Promise<string> {
    return this.kubectlWith("", args);
  }

  /** Applies objects, or YAML. */
  async apply(...objects: (object | string)[]): Promise<void> {
    const documents = objects.map((object) => (typeof object === "string" ? object : JSON.stringify(object)));
    await this.kubectlWith(["", ...documents].join("\n---\n"), ["apply", "--server-side", "--filename=-"]);
  }

  /** Reads a JSONPath, as in field("rollout/web-v2", ".status.phase"). It is "" if that is absent. */
  field(object: string, path: string): Promise<string> {
    return this.kubectl("get", object, "--ignore-not-found", `--output=jsonpath={${path}}`);
  }

  /** Waits until kube-apiserver has that value there. */
  async expectField(object: string, path: string, value: string): Promise<void> {
    await expect.poll(() => this.field(object, path), { message: `${path} of ${object}` }).toBe(value);
  }

  /** Returns the images of the first containers of the pods with the label app=NAME, sorted. */
  async podImages(name: string): Promise<string[]> {
    const path = "{.items[*].spec.containers[0].image}";
    const images = await this.kubectl("get", "pods", `--selector=app=${name}`, `--output=jsonpath=${path}`);
    return images.split(" ").filter(Boolean).sort();
  }

  /** Creates a Deployment of shop/NAME:v1, in a container called app, and waits for its pods. */
  async deployment(name: string, replicas: number): Promise<void> {
    await this.apply(deploymentOf(name, replicas));
    await this.kubectl("rollout", "status", `deployment/${name}`);
  }

  /** Signs a token. A bare role is for this namespace; other grants are written as "*=admin". */
  token(subject: string, grant: string, ...groups: string[]): Promise<string> {
    return run(env("BINARY"), [
      "token",
      `--jwt-secret-file=${env("SECRET_FILE")}`,
      `--subject=${subject}`,
      `--grant=${grant.includes("=") ? grant : `${this.namespace}=${grant}`}`,
      ...groups.map((group) => `--group=${group}`),
    ]);
  }

  /** Opens an address of the dashboard with such a token. */
  async open(page: Page, address: string, subject = "grace", grant = "admin", ...groups: string[]): Promise<void> {
    const token = await this.token(subject, grant, ...groups);
    // Otherwise an address that differs only in its fragment would not load the page again.
    await page.goto("about:blank");
    await page.goto(`${address}#token=${token}`);
  }

  /** Calls a path of this namespace's REST API, which must succeed. The default caller is ci, an admin of all. */
  async api<T = unknown>(method: string, path: string, body?: unknown, token?: string): Promise<T> {
    const reply = await fetch(`${env("URL")}/api/v1/namespaces/${this.namespace}/${path}`, {
      method,
      body: body === undefined ? undefined : JSON.stringify(body),
      headers: { Authorization: `Bearer ${token ?? (await this.token("ci", "*=admin"))}` },
    });
    const text = await reply.text();
    expect(reply.ok, text).toBe(true);
    return JSON.parse(text || "null") as T;
  }

  /** Starts a rollout of a Deployment that waits for approval after one pod, unless `more` has other batches. */
  async start(name: string, target: string, image: string, more = {}): Promise<void> {
    await this.api("POST", "rollouts", {
      name,
      target: { kind: "Deployment", name: target },
      images: { app: image },
      batches: [{ replicas: 1, pause: true }],
      ...more,
    });
  }

  async create(): Promise<void> {
    await this.apply(
      { apiVersion: "v1", kind: "Namespace", metadata: { name: this.namespace } },
      // Pods need this account, which kube-controller-manager would add only a moment later.
      { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "default" } },
    );
  }

  private kubectlWith(input: string, args: string[]): Promise<string> {
    const settings = [
      `--kubeconfig=${env("KUBECONFIG")}`,
      `--cache-dir=${env("SANDBOX")}/kubectl-cache`,
      `--namespace=${this.namespace}`,
    ];
    return run(env("KUBECTL"), [...settings, ...args], input);
  }
}

/** A Deployment with the label app=NAME on itself and its pods. docs/development.md says what images can do. */
export function deploymentOf(name: string, replicas: number, image = `shop/${name}:v1`): object {
  const labels = { app: name };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name, labels },
    spec: {
      replicas,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [{ name: "app", image }] } },
    },
  };
}
