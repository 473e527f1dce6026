/** What each figure is called, what it means and how it is written, wherever it appears. */

import { bytes, count, type Format, orDash, percent, rate, seconds } from "./format";
import type { Events, Figures, JobFigures, S3 } from "./sources/protocol";

export interface Meaning {
  label: string;
  help: string;
  format: Format;
  /** Absent where a change is neither good nor bad by itself. */
  better?: "higher" | "lower";
  /** It is exact only if every single call was kept. */
  needsCalls?: boolean;
}

export function isEstimate({ needsCalls }: Meaning, events: Events): boolean {
  return Boolean(needsCalls) && events !== "all";
}

export function written(meaning: Meaning, value: number | null, events: Events = "all"): string {
  const mark = value !== null && isEstimate(meaning, events) ? "≈ " : "";
  return mark + orDash(meaning.format, value);
}

export const FIGURES: Record<keyof Figures, Meaning> = {
  delay_seconds: {
    label: "Delay",
    help: "Wall-clock time in which I/O held the job up. I/O that prefetching hides does not count. For several ranks it is their mean.",
    format: seconds,
    better: "lower",
    needsCalls: true,
  },
  delay_share: {
    label: "Delay share",
    help: "Delay as a share of the time that was recorded.",
    format: percent,
    better: "lower",
    needsCalls: true,
  },
  read_bandwidth: {
    label: "Read bandwidth",
    help: "Bytes read, divided by the time that was recorded. It is what the job got, not what the storage could give.",
    format: rate,
    better: "higher",
  },
  write_bandwidth: {
    label: "Write bandwidth",
    help: "Bytes written, divided by the time that was recorded.",
    format: rate,
  },
  bytes_read: {
    label: "Bytes read",
    help: "Bytes that the job received through POSIX, STDIO, S3 and mapped Arrow shards.",
    format: bytes,
  },
  bytes_written: {
    label: "Bytes written",
    help: "Bytes that the job wrote through POSIX, STDIO and S3. The profiler's own output is left out.",
    format: bytes,
  },
  files: {
    label: "Files",
    help: "Distinct files and S3 objects that the job opened, read, wrote or mapped.",
    format: count,
  },
  seconds: {
    label: "Duration",
    help: "The time that was recorded, by the wall clock.",
    format: seconds,
  },
  busy_seconds: {
    label: "Busy time",
    help: "Wall-clock time in which at least one thread was in an I/O call. Eight threads that wait through the same second make 1 s. For several ranks it is their mean.",
    format: seconds,
    better: "lower",
    needsCalls: true,
  },
  busy_share: {
    label: "Busy share",
    help: "Busy time as a share of the capture.",
    format: percent,
    needsCalls: true,
  },
  thread_seconds: {
    label: "Thread time",
    help: "Time in I/O calls, added up over threads. Eight threads that wait through the same second make 8 s.",
    format: seconds,
  },
  input_wait: {
    label: "Waiting for input",
    help: "The share of step time spent waiting for tf.data's next batch, whether for I/O or for preprocessing. It needs step markers, which tf_darshan.Callback writes.",
    format: percent,
    better: "lower",
  },
  step_seconds: {
    label: "Step time",
    help: "The mean length of a training step.",
    format: seconds,
    better: "lower",
  },
  read_seconds: {
    label: "Reading",
    help: "Thread time in calls that read data.",
    format: seconds,
  },
  write_seconds: {
    label: "Writing",
    help: "Thread time in calls that write or sync data.",
    format: seconds,
  },
  meta_seconds: {
    label: "Metadata",
    help: "Thread time in calls that move no data: open, close, stat, seek, list, rename and unlink.",
    format: seconds,
    better: "lower",
  },
};

const MOST_DELAYED = "For several ranks it is that of the most delayed, which holds up the rest.";

export const JOB_FIGURES = {
  seconds: { ...FIGURES.seconds, help: "The whole of fit, or of the script, by the wall clock." },
  delay_seconds: {
    ...FIGURES.delay_seconds,
    help: `The time that fast storage would have saved. ${MOST_DELAYED}`,
  },
  input_wait_seconds: {
    label: "Waiting for input",
    help: `Time spent waiting for tf.data's next batch, whether for I/O or for preprocessing. ${MOST_DELAYED}`,
    format: seconds,
  },
  busy_seconds: {
    ...FIGURES.busy_seconds,
    help: `Wall-clock time in which at least one I/O call was in progress. ${MOST_DELAYED}`,
  },
  read_bandwidth: FIGURES.read_bandwidth,
  bytes_read: FIGURES.bytes_read,
  bytes_written: FIGURES.bytes_written,
} satisfies Partial<Record<keyof JobFigures, Meaning>>;

export const S3_FIGURES: Record<keyof S3, Meaning> = {
  requests: {
    label: "Requests",
    help: "Requests of any kind that were sent to S3.",
    format: count,
  },
  retries: {
    label: "Retries",
    help: "Requests that were sent again after throttling, a server error or a broken connection.",
    format: count,
    better: "lower",
  },
  stalls: {
    label: "Stalls",
    help: "Reads that had to wait because their block had not arrived yet.",
    format: count,
    better: "lower",
  },
  stall_seconds: {
    label: "Stall time",
    help: "Thread time that readers spent waiting for blocks to arrive.",
    format: seconds,
    better: "lower",
  },
  bytes_fetched: {
    label: "Fetched",
    help: "Bytes that came over the network.",
    format: bytes,
  },
  bytes_read: {
    label: "Used",
    help: "Bytes of S3 objects that the job read.",
    format: bytes,
  },
  bytes_wasted: {
    label: "Wasted",
    help: "Bytes that were fetched ahead and dropped unread.",
    format: bytes,
    better: "lower",
  },
  cache_hits: {
    label: "Cache hits",
    help: "Blocks that came from the disk cache instead of the network.",
    format: count,
  },
  cache_bytes: {
    label: "From the cache",
    help: "Bytes that came from the disk cache instead of the network.",
    format: bytes,
  },
};
