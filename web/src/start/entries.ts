// What is typed into the form for a rollout, and the request that it comes to.
import type { FieldError } from "../api/request";
import type { CreateRolloutInput, WholePlanFragment } from "../generated/graphql";
import { supports } from "../kinds";
import { type Draft, draft, draftOf, inputOf } from "../rollouts/plan";
import type { Target } from "../rollouts/targets";
import {
  blankCommon,
  checkWholeNumber,
  type CommonEntries,
  commonFaults,
  commonInput,
  numberOf,
  textOf,
} from "./common";

export type RouteKind = "httpRoute" | "grpcRoute";

interface PlanEntries extends Pick<CommonEntries, "deadline" | "onFailure"> {
  /** Without batches of its own, a rollout takes the plan of its workload's policy. */
  batches?: Draft[];
  maxSurge: string;
  maxUnavailable: string;
  prewarm: boolean;
  keepWarm: string;
  routeKind: RouteKind | "";
  route: string;
  service: string;
  drain: string;
}

export interface Entries extends CommonEntries, PlanEntries {
  /** Only the images that were typed. The others follow the target. */
  images: Record<string, string>;
  imagesOnly: boolean;
}

export const blankPlan: PlanEntries = {
  batches: undefined,
  deadline: "",
  onFailure: "",
  maxSurge: "",
  maxUnavailable: "",
  prewarm: false,
  keepWarm: "",
  routeKind: "",
  route: "",
  service: "",
  drain: "",
};

export const blank: Entries = { ...blankCommon, ...blankPlan, images: {}, imagesOnly: false };

export const defaultBatches = [draft("1", { pause: true }), draft("100%")];

/** Returns the batches that the request has, which are none while it takes a policy's plan. */
export function batchesOf(entries: Entries, target: Target): Draft[] | undefined {
  return entries.batches ?? (target.policy ? undefined : defaultBatches);
}

/**
 * Copies a policy's plan into the entries that are empty, as far as the target's kind takes it. A rollout with batches
 * of its own takes nothing from the plan, so it would otherwise lose the plan's traffic or its rollback unnoticed.
 */
export function withPlan(entries: Entries, plan: WholePlanFragment, target: Target): Entries {
  const traffic = supports(target, "shiftsTraffic") ? plan.traffic : undefined;
  const warm = supports(target, "warmRollouts");
  const batches = plan.batches.map(draftOf).map((batch) => ({
    ...batch,
    ...(!traffic && { weight: "", match: [] }),
    ...(!supports(target, "picksNodes") && { nodeSelector: [] }),
  }));
  const budgets = {
    maxSurge: supports(target, "takesMaxSurge") ? String(plan.maxSurge ?? "") : "",
    maxUnavailable: supports(target, "takesMaxUnavailable") ? String(plan.maxUnavailable ?? "") : "",
  };
  const named = (name: string): string => name.replaceAll("{{target}}", target.name);
  const route = traffic && {
    routeKind: traffic.grpcRoute ? ("grpcRoute" as const) : ("httpRoute" as const),
    route: named(traffic.grpcRoute ?? traffic.httpRoute ?? ""),
    service: named(traffic.service),
    drain: String(traffic.drainSeconds),
  };
  return {
    ...entries,
    // As on the server, the budgets go as a pair.
    ...(!entries.maxSurge && !entries.maxUnavailable && budgets),
    ...(!entries.routeKind && route),
    batches,
    deadline: entries.deadline || String(plan.progressDeadlineSeconds),
    onFailure: entries.onFailure || plan.onFailure,
    prewarm: entries.prewarm || (warm && plan.prewarm),
    keepWarm: entries.keepWarm || (warm && plan.keepWarm > 0 ? String(plan.keepWarm) : ""),
  };
}

/** Returns the image in a container's field. A container may be called "constructor". */
export function imageOf(typed: Record<string, string>, container: Target["containers"][number]): string {
  return Object.hasOwn(typed, container.name) ? typed[container.name]! : container.image;
}

export function changedImages(typed: Record<string, string>, target: Target): { container: string; image: string }[] {
  return target.containers
    .filter((container) => imageOf(typed, container).trim() !== container.image)
    .map((container) => ({ container: container.name, image: imageOf(typed, container).trim() }));
}

/** Returns the part of the request that says how the change goes out. */
export function planInput(entries: Entries, target: Target): Omit<CreateRolloutInput, "namespace" | "target"> {
  const { routeKind, route, service, drain, maxSurge, maxUnavailable } = entries;
  return {
    ...commonInput(entries),
    batches: batchesOf(entries, target)?.map(inputOf),
    maxSurge: textOf(maxSurge),
    maxUnavailable: textOf(maxUnavailable),
    prewarm: entries.prewarm || undefined,
    keepWarm: numberOf(entries.keepWarm),
    traffic: routeKind
      ? { [routeKind]: route.trim(), service: service.trim(), drainSeconds: numberOf(drain) }
      : undefined,
  };
}

export function typingFaults(entries: Entries): FieldError[] {
  const { routeKind, route, drain, keepWarm } = entries;
  // The server takes traffic that has no names for none at all.
  const unnamed = routeKind && !route.trim() ? [{ path: `traffic.${routeKind}`, message: "Name the route" }] : [];
  return [
    ...commonFaults(entries),
    ...checkWholeNumber("keepWarm", keepWarm),
    ...(routeKind ? checkWholeNumber("traffic.drainSeconds", drain) : []),
    ...unnamed,
  ];
}
