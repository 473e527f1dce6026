/** A whole job over time, with the windows that were captured in detail. */

import type { LineSeriesOption } from "echarts/charts";
import { type Format, instant, percent, rate } from "../format";
import type { JobSummary, JobTimeline } from "../sources/protocol";
import { type Color, color } from "../theme";
import { card } from "../widgets/card";
import { type Chart, chart, columnTooltip, tooltipContent, valueAxis } from "../widgets/chart";
import { button, element, fill } from "../widgets/element";
import { numbersToggle } from "../widgets/numbers_toggle";
import { nameColumn, numberColumn, table } from "../widgets/table";
import { binLabel, levels, timeAxis } from "../widgets/time_series";

/** A capture of a long job is narrower than a pixel, so a click this near counts. */
const CLICK_REACH_PX = 6;
/** The same for both charts, so that their times line up. */
const AXIS_WIDTH_PX = 76;

export interface CapturedWindow {
  label: string;
  start: number;
  end: number;
  open: () => void;
}

interface Measure {
  title: string;
  help: string;
  axis: string;
  format: Format;
  most?: number;
  series: [key: Exclude<keyof JobTimeline, "start" | "end">, name: string, color: Color][];
}

const WINDOWS_HELP = "Shaded windows were captured in detail; click one to open it.";

export const WAITING: Measure = {
  title: "Waiting over time",
  help: `The share of time in which the job waited for input, and in which I/O held it up. Waiting without delay is time spent preparing data. Of several ranks, the most delayed is shown. ${WINDOWS_HELP}`,
  axis: "Share of time",
  format: percent,
  most: 1,
  series: [
    ["input_wait", "Waiting for input", "neutral"],
    ["delay", "Delay by I/O", "metadata"],
  ],
};

export const BANDWIDTH: Measure = {
  title: "Bandwidth over time",
  help: `Bytes a second that the job read and wrote. ${WINDOWS_HELP}`,
  axis: "Bandwidth",
  format: rate,
  series: [
    ["read", "Read", "read"],
    ["write", "Write", "write"],
  ],
};

function windowMarks(windows: readonly CapturedWindow[], length: number): LineSeriesOption {
  let labelled = Number.NEGATIVE_INFINITY;
  const paint = color("window");
  return {
    type: "line",
    markArea: {
      silent: true,
      itemStyle: { color: `${paint}22`, borderColor: paint, borderWidth: 1, borderType: "dashed" },
      label: { color: color("text"), fontSize: 11, distance: 4 },
      data: windows.map(({ label, start, end }) => {
        const show = start - labelled > length / 12;
        if (show) labelled = start;
        return [{ name: label, xAxis: start, label: { show } }, { xAxis: Math.min(end, length) }];
      }),
    },
  };
}

/** Is redrawn in place as the job goes on, so that the focus and the Numbers button stay. */
export class JobChart {
  readonly element: HTMLElement;
  readonly #drawing: Chart;
  readonly #refreshNumbers: () => void;
  readonly #buttons = element("div", { class: "windows" });
  #timeline: JobTimeline = { start: 0, end: 1, read: [], write: [], input_wait: [], delay: [] };
  #windows: readonly CapturedWindow[] = [];

  constructor(
    readonly measure: Measure,
    withButtons = false,
  ) {
    const { title, help } = measure;
    const drawing = chart(title, () => this.#option());
    drawing.addEventListener("click", (pointer) => this.#windowAt(pointer)?.open());
    drawing.addEventListener("pointermove", (pointer) =>
      drawing.classList.toggle("over-window", Boolean(this.#windowAt(pointer))),
    );
    const { body, toggle, refresh } = numbersToggle(drawing, () => this.#numbers());
    this.#drawing = drawing;
    this.#refreshNumbers = refresh;
    this.element = card({ title, help, actions: [toggle] }, body, withButtons && this.#buttons);
  }

  show({ timeline }: JobSummary, windows: readonly CapturedWindow[]): void {
    this.#timeline = timeline;
    this.#windows = windows;
    this.#drawing.draw();
    this.#refreshNumbers();
    const lead = windows.length > 0 ? "Captured in detail:" : "No steps were captured in detail.";
    fill(
      this.#buttons,
      element("span", { class: "muted" }, lead),
      ...windows.map(({ label, start, open }) =>
        button(`${label} at ${instant(start, timeline.end)}`, open),
      ),
    );
  }

  #windowAt({ clientX }: MouseEvent): CapturedWindow | undefined {
    const time = this.#drawing.xAt({ clientX });
    const reach = this.#drawing.xAt({ clientX: clientX + CLICK_REACH_PX }) - time;
    const distance = ({ start, end }: CapturedWindow) => Math.max(start - time, time - end);
    const near = this.#windows.filter((each) => distance(each) <= reach);
    return near.sort((a, b) => distance(a) - distance(b))[0];
  }

  #option() {
    const [timeline, { axis, format, most, series }] = [this.#timeline, this.measure];
    const describe = (index: number) => {
      const bin = Math.min(index, timeline.read.length - 1);
      return tooltipContent(
        binLabel(timeline, bin),
        series.map(([key, name]) => [name, format(timeline[key][bin] ?? 0)]),
      );
    };
    // A line of zeros would hide the first one wherever that is zero too.
    const drawn = series.filter(([key], index) => index === 0 || timeline[key].some(Boolean));
    return {
      xAxis: timeAxis(0, timeline.end, "job"),
      yAxis: {
        ...valueAxis(axis, format),
        min: 0,
        ...(most ? { max: most, interval: most / 4 } : { minInterval: 1 }),
      },
      legend: { selectedMode: false },
      grid: { top: 38, bottom: 40, left: AXIS_WIDTH_PX, outerBoundsMode: "none" as const },
      tooltip: columnTooltip("line", describe),
      series: [
        ...drawn.map(([key, name, paint]) => levels(name, paint, timeline, timeline[key])),
        windowMarks(this.#windows, timeline.end),
      ],
    };
  }

  #numbers(): HTMLElement {
    const [timeline, { help, format, series }] = [this.#timeline, this.measure];
    const columns = [
      nameColumn<number>("Time", (bin) => binLabel(timeline, bin)),
      ...series.map(([key, name]) =>
        numberColumn<number>(name, help, format, (bin) => timeline[key][bin] ?? 0),
      ),
    ];
    return table(columns, [...timeline.read.keys()]);
  }
}
