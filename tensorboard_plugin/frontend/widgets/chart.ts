/** ECharts behind one element that follows its box and the theme, and frees itself when removed. */

import {
  BarChart,
  type BarSeriesOption,
  HeatmapChart,
  type HeatmapSeriesOption,
  LineChart,
  type LineSeriesOption,
} from "echarts/charts";
import {
  GridComponent,
  type GridComponentOption,
  LegendComponent,
  type LegendComponentOption,
  MarkAreaComponent,
  MarkLineComponent,
  TooltipComponent,
  type TooltipComponentOption,
  type VisualMapComponentOption,
  VisualMapContinuousComponent,
} from "echarts/components";
import { type ComposeOption, type EChartsType, init, use } from "echarts/core";
import { SVGRenderer } from "echarts/renderers";
import { type Format, withoutZeros } from "../format";
import { color, THEME_CHANGED } from "../theme";
import { element } from "./element";

use([
  BarChart,
  HeatmapChart,
  LineChart,
  GridComponent,
  LegendComponent,
  MarkAreaComponent,
  MarkLineComponent,
  TooltipComponent,
  VisualMapContinuousComponent,
  SVGRenderer,
]);

export type ChartOption = ComposeOption<
  | BarSeriesOption
  | HeatmapSeriesOption
  | LineSeriesOption
  | GridComponentOption
  | LegendComponentOption
  | TooltipComponentOption
  | VisualMapComponentOption
>;

export class Chart extends HTMLElement {
  /** Called at each drawing, so that it picks up the theme's colours and the box's width. */
  option: () => ChartOption = () => ({});
  #drawn: EChartsType | undefined;
  readonly #sizes = new ResizeObserver(() => this.#fit());
  readonly #redraw = () => this.draw();

  connectedCallback(): void {
    this.#sizes.observe(this);
    document.addEventListener(THEME_CHANGED, this.#redraw);
  }

  disconnectedCallback(): void {
    this.#sizes.disconnect();
    document.removeEventListener(THEME_CHANGED, this.#redraw);
    this.#drawn?.dispose();
    this.#drawn = undefined;
  }

  draw(): void {
    const option = this.option();
    const text = { color: color("text"), fontSize: 12 };
    const styled: ChartOption = {
      animation: false,
      textStyle: { fontFamily: getComputedStyle(this).fontFamily },
      ...option,
      grid: { left: 4, right: 12, top: 32, bottom: 4, outerBoundsMode: "same", ...option.grid },
      legend: option.legend && {
        top: 0,
        right: 8,
        icon: "circle",
        itemWidth: 10,
        itemHeight: 10,
        textStyle: text,
        inactiveColor: color("neutral"),
        ...option.legend,
      },
      tooltip: {
        confine: true,
        backgroundColor: color("card"),
        borderColor: color("line"),
        textStyle: text,
        ...option.tooltip,
      },
    };
    this.#drawn?.setOption(styled, { notMerge: true });
  }

  /** The value on the horizontal axis under a pointer. */
  xAt(pointer: { clientX: number }): number {
    const x = pointer.clientX - this.getBoundingClientRect().left;
    return this.#drawn?.convertFromPixel({ xAxisIndex: 0 }, x) ?? 0;
  }

  #fit(): void {
    if (this.clientWidth === 0) return;
    this.#drawn?.resize();
    this.#drawn ??= init(this, null, { renderer: "svg" });
    this.draw();
  }
}

customElements.define("io-chart", Chart);

export function chart(description: string, option: () => ChartOption): Chart {
  const made = new Chart();
  made.option = option;
  made.setAttribute("role", "img");
  made.setAttribute("aria-label", description);
  return made;
}

function axis(name: string) {
  const line = { lineStyle: { color: color("line") } };
  return {
    name,
    nameLocation: "middle" as const,
    nameTextStyle: { color: color("muted"), fontSize: 11 },
    axisLine: line,
    axisTick: { show: false },
    splitLine: { lineStyle: { color: color("line"), opacity: 0.6 } },
    axisLabel: { color: color("muted"), fontSize: 11, hideOverlap: true },
  };
}

export function valueAxis(name: string, format: Format) {
  const base = axis(name);
  const axisLabel = {
    ...base.axisLabel,
    formatter: (value: number) => withoutZeros(format(value)),
  };
  return { ...base, type: "value" as const, nameGap: 26, splitNumber: 4, axisLabel };
}

export function categoryAxis(name: string, labels: string[]) {
  return { ...axis(name), type: "category" as const, nameGap: 26, data: labels };
}

/** A tooltip's content as nodes, because ECharts would take a string for HTML. */
export function tooltipContent(title: string, lines: [string, string][]): HTMLElement {
  const rows = lines.map(([label, value]) =>
    element("div", {}, element("span", {}, label), element("b", {}, value)),
  );
  return element("div", { class: "chart-tooltip" }, element("p", {}, title), ...rows);
}

/** A tooltip for the column under the pointer, given that column's place in the data. */
export function columnTooltip(
  pointer: "line" | "shadow",
  content: (index: number) => HTMLElement,
): TooltipComponentOption {
  return {
    trigger: "axis",
    axisPointer: { type: pointer },
    formatter: (points) => content([points].flat()[0]?.dataIndex ?? 0),
  };
}
