/** What the user asks to see, and what that is among the jobs and captures that exist. */

import { plural } from "../format";
import type { Capture, Job, Listing, Rank } from "../sources/protocol";

/** Ids, as the address holds them. A capture answers to the id of any of its ranks. */
export interface Choice {
  job?: string;
  capture?: string;
  /** Without one, all ranks together. */
  rank?: string;
  compare?: string;
  /** Puts the newer of two compared captures first. */
  swapped?: boolean;
}

export type Choose = (choice: Choice) => void;

export interface Comparison {
  other: Capture;
  before: Capture;
  after: Capture;
}

export type Subject =
  | { kind: "nothing" }
  | { kind: "missing"; what: "job" | "capture" | "rank" | "capture to compare with" }
  | { kind: "job"; job: Job; rank: string }
  | { kind: "capture"; capture: Capture; rank: string; comparison?: Comparison };

export function isEmpty(choice: Choice): boolean {
  return !choice.job && !choice.capture;
}

function findCapture(listing: Listing, id: string | undefined): Capture | undefined {
  return listing.captures.find(({ ranks }) => ranks.some((rank) => rank.id === id));
}

function findJob(listing: Listing, id: string | undefined): Job | undefined {
  return listing.jobs.find(({ ranks }) => ranks.some((rank) => rank.id === id));
}

function jobOf(listing: Listing, capture: Capture): Job | undefined {
  return listing.jobs.find((job) => job.captures.includes(capture.id));
}

/** Where ranks each have a folder, a capture that only some made is in a run of another name. */
export function capturesOfRun(listing: Listing, run: string): Capture[] {
  const ofJobs = new Set(listing.jobs.flatMap((job) => (job.run === run ? job.captures : [])));
  return listing.captures.filter((each) => each.run === run || ofJobs.has(each.id));
}

export function ranksOf<Each extends Rank>(of: { ranks: Each[] }, rank: string): Each[] {
  return of.ranks.filter((each) => !rank || each.id === rank);
}

export function who(of: Job | Capture, rank: string): string {
  const ranks = ranksOf<Rank>(of, rank);
  return ranks.length > 1 ? `${plural(ranks.length, "rank")} together` : (ranks[0]?.label ?? "");
}

export function captureLabel(capture: Capture): string {
  return capture.run === "." ? capture.name : `${capture.run}/${capture.name}`;
}

/** The latest job as a whole, unless a capture that belongs to no job is later. */
export function newest(listing: Listing, run?: string): Choice {
  const inRun = (each: Job | Capture) => run === undefined || each.run === run;
  const job = listing.jobs.filter(inRun).at(-1);
  const capture = listing.captures.filter((each) => inRun(each) && !jobOf(listing, each)).at(-1);
  if (capture && (!job || capture.started > job.started)) return { capture: capture.id };
  return job ? { job: job.id } : {};
}

export function subjectOf(listing: Listing, choice: Choice): Subject {
  if (isEmpty(choice)) return { kind: "nothing" };
  const rankIn = ({ ranks }: Job | Capture) => {
    if (choice.rank && !ranks.some(({ id }) => id === choice.rank)) return undefined;
    return ranks.length > 1 ? (choice.rank ?? "") : "";
  };
  if (!choice.capture) {
    const job = findJob(listing, choice.job);
    if (!job) return { kind: "missing", what: "job" };
    const rank = rankIn(job);
    return rank === undefined ? { kind: "missing", what: "rank" } : { kind: "job", job, rank };
  }
  const capture = findCapture(listing, choice.capture);
  if (!capture) return { kind: "missing", what: "capture" };
  const rank = rankIn(capture);
  if (rank === undefined) return { kind: "missing", what: "rank" };
  const other = findCapture(listing, choice.compare);
  if (choice.compare && !other) return { kind: "missing", what: "capture to compare with" };
  if (!other || other === capture) return { kind: "capture", capture, rank };
  const otherFirst = other.started <= capture.started !== Boolean(choice.swapped);
  const [before, after] = otherFirst ? [other, capture] : [capture, other];
  return { kind: "capture", capture, rank, comparison: { other, before, after } };
}
