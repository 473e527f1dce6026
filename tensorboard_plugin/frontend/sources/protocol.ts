/**
 * The data behind the pages, as the package tf_darshan.views makes it. Times are seconds, from
 * the start of the capture unless said otherwise; rates are bytes a second.
 */

export interface Rank {
  id: string;
  label: string;
}

/** One process's profile. */
export interface CapturedRank extends Rank {
  /** What the profile plugin calls this profile. */
  xprof_run: string;
  xprof_host: string;
}

/** The profiles that the ranks of one job recorded together. */
export interface Capture {
  id: string;
  run: string;
  name: string;
  /** Since the epoch. */
  started: number;
  read_bandwidth: number;
  write_bandwidth: number;
  ranks: CapturedRank[];
}

/** One execution, whose counters run from its start to its end. */
export interface Job {
  id: string;
  run: string;
  /** Since the epoch. */
  started: number;
  ranks: Rank[];
  /** The ids of the captures that it made. */
  captures: string[];
  /** Changes whenever its counters are saved. */
  progress: { seconds: number; state: "running" | "finished" | "stopped" };
}

export interface Listing {
  /** Both oldest first. */
  jobs: Job[];
  captures: Capture[];
  /** The path to which every figure is narrowed. */
  under: string | null;
  /** A message for each profile that cannot be read. */
  problems: string[];
  /** Profiles that were recorded without the tracer. */
  without_io: number;
  trace_viewer: boolean;
}

/** An empty `rank` stands for all of them together. */
export interface Selection {
  capture: string;
  rank: string;
}

/** Whether every single call was kept, none, or only the first `max_events`. */
export type Events = "all" | "off" | "cut";

/** Delay and busy time are the mean of the ranks. Other times and counts are added up. */
export interface Figures {
  seconds: number;
  delay_seconds: number | null;
  delay_share: number | null;
  read_bandwidth: number;
  write_bandwidth: number;
  bytes_read: number;
  bytes_written: number;
  files: number;
  busy_seconds: number;
  busy_share: number;
  thread_seconds: number;
  input_wait: number | null;
  step_seconds: number | null;
  read_seconds: number;
  write_seconds: number;
  meta_seconds: number;
}

export interface Finding {
  id: string;
  title: string;
  evidence: string;
  advice: string;
  change: string;
  seconds: number;
}

export type SizeKind = "read" | "write" | "file";

/** Counts in Darshan's bins. */
export type Sizes = Record<SizeKind, number[]> & { labels: string[] };

/** Bin i counts durations from 2^i up to 2^(i + 1) nanoseconds. */
export type Latencies = Record<"read" | "write" | "meta" | "s3_request", number[]>;

/** `null` marks a kind of call that the layer does not have. */
export interface Layer {
  name: string;
  opens: number | null;
  reads: number;
  writes: number | null;
  seeks: number | null;
  stats: number | null;
  bytes_read: number;
  bytes_written: number | null;
}

export type Pattern = Record<"consecutive" | "forward" | "backward" | "first" | "empty", number>;

export interface S3 {
  requests: number;
  retries: number;
  stalls: number;
  stall_seconds: number;
  bytes_fetched: number;
  bytes_read: number;
  bytes_wasted: number;
  cache_hits: number;
  cache_bytes: number;
}

/** A mount's, a bucket's or a TensorFlow op's part of the I/O. */
export interface Part {
  name: string;
  operations: number;
  bytes: number;
  seconds: number;
}

export interface Step {
  number: number;
  start: number;
  end: number;
}

/** Equal bins from `start` to `end`. */
export interface Bins {
  start: number;
  end: number;
  read: number[];
  write: number[];
}

export interface Timeline extends Bins {
  /** Those in the window, or an even sample of very many. */
  steps: Step[];
}

export interface RankSummary {
  id: string;
  label: string;
  events: Events;
  figures: Figures;
  /** Bandwidth, read and write together, in equal bins over the whole capture. */
  activity: number[];
}

export interface Diagnosis {
  verdict: string;
  findings: Finding[];
}

export interface Summary {
  /** From the selected profiles alone. A preview has none, nor steps or the wait for input. */
  diagnosis: Diagnosis | null;
  notes: string[];
  events: Events;
  engine: string;
  engine_reason: string;
  figures: Figures;
  timeline: Timeline;
  layers: Layer[];
  sizes: Sizes;
  latencies: Latencies;
  pattern: Pattern;
  mounts: Part[];
  s3: S3 | null;
  /** Empty unless several ranks are selected. */
  ranks: RankSummary[];
}

/** Times other than `seconds` are those of the most delayed rank. Bytes are added up. */
export interface JobFigures {
  seconds: number;
  steps: number;
  delay_seconds: number;
  delay_share: number;
  input_wait_seconds: number;
  input_wait_share: number;
  busy_seconds: number;
  busy_share: number;
  read_bandwidth: number;
  write_bandwidth: number;
  bytes_read: number;
  bytes_written: number;
}

/** From the start of the job. Waiting is a share of each bin, on the most delayed rank. */
export interface JobTimeline extends Bins {
  input_wait: number[];
  delay: number[];
}

export interface JobSummary {
  /** A preview has none. */
  diagnosis: Diagnosis | null;
  notes: string[];
  /** That rank's number, where several are selected. */
  most_delayed: number | null;
  figures: JobFigures;
  timeline: JobTimeline;
  /** When each of its captures was made. */
  windows: { capture: string; start: number; end: number }[];
  /** Empty unless several ranks are selected. */
  ranks: (Rank & { figures: JobFigures })[];
}

/** What the profile plugin's Input Pipeline page shows. */
export interface PosixPanel {
  events: Events;
  figures: Figures;
  posix_read_bandwidth: number;
  posix_write_bandwidth: number;
  layers: Layer[];
  sizes: Sizes;
}

export interface FileRow {
  path: string;
  size: number | null;
  opens: number;
  reads: number;
  bytes_read: number;
  writes: number;
  bytes_written: number;
  seconds: number;
}

export interface FileQuery {
  search: string;
  sort: keyof FileRow;
  descending: boolean;
  offset: number;
  limit: number;
}

export interface FilePage {
  rows: FileRow[];
  matches: number;
  /** Files that the source holds no row for. */
  omitted: number;
}

/** Start, end, first byte and the byte after the last. */
export type Access = [number, number, number, number];

export interface Accesses {
  /** The file's reads and writes, whether or not the timeline holds them. */
  counted: number;
  /** Calls in the timeline. More than the accesses below where those are an even sample. */
  calls: number;
  reads: Access[];
  writes: Access[];
}
