import type { CheckRunsFragment } from "../generated/graphql";

type Result = CheckRunsFragment["results"][number];

export const verdictTones = { Passed: "good", Failed: "bad", Inconclusive: "warn" } as const;

/** Each verdict has a shape of its own: a dot, a cross or a diamond. */
const shapes = {
  Passed: "M-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
  Failed: "M-3.5-3.5l7 7m0-7l-7 7",
  Inconclusive: "M0-4l4 4-4 4-4-4z",
};

const width = 340;
const plot = { left: 72, right: width - 8, top: 8, bottom: 84 };
const lineHeight = 16;

export function formatValue(value: number): string {
  const size = Math.abs(value);
  if (size !== 0 && (size < 0.001 || size >= 1e6)) return value.toExponential(1);
  return String(Number(value.toPrecision(4)));
}

export function clockTime(at: string): string {
  return new Date(at).toLocaleTimeString();
}

/** Maps the range of some numbers onto two coordinates. If they are all the same, it maps them to the middle. */
function scale(numbers: number[], from: number, to: number): (value: number) => number {
  const lowest = Math.min(...numbers);
  const span = Math.max(...numbers) - lowest;
  return (value) => from + (to - from) * (span > 0 ? (value - lowest) / span : 0.5);
}

/** Draws a check's values over time between its bounds. Runs without a value have a row of their own beneath. */
export function CheckChart({ check, label }: { check: CheckRunsFragment; label: string }): React.JSX.Element {
  const { results } = check;
  const first = results[0]!;
  const last = results.at(-1)!;
  const measured = results.filter((result) => result.value != null);
  const values = measured.map(({ value }) => value!);
  const bounds = (["max", "min"] as const).flatMap((name) => {
    const value = check.prometheus?.[name];
    return value != null && values.length > 0 ? [{ name, value }] : [];
  });
  const times = results.map(({ at }) => Date.parse(at));
  const timeScale = scale(times, plot.left + 6, plot.right);
  const valueScale = scale([...values, ...bounds.map(({ value }) => value)], plot.bottom, plot.top);
  const hasRow = measured.length < results.length;
  const rowY = measured.length > 0 ? plot.bottom + lineHeight : plot.top;
  const axisY = (hasRow ? rowY : plot.bottom) + lineHeight + 4;
  const x = ({ at }: Result): number => timeScale(Date.parse(at));
  const y = ({ value }: Result): number => (value == null ? rowY : valueScale(value));

  // The bounds come first, and a label that would overlap an earlier one is left out.
  const extremes = values.length > 0 ? [Math.max(...values), Math.min(...values)] : [];
  const labels = [
    ...bounds.map(({ name, value }) => ({ text: `${name} ${formatValue(value)}`, y: valueScale(value) })),
    ...extremes.map((value) => ({ text: formatValue(value), y: valueScale(value) })),
    ...(hasRow ? [{ text: check.prometheus ? "no value" : "runs", y: rowY }] : []),
  ].filter((own, i, all) => all.slice(0, i).every((earlier) => Math.abs(earlier.y - own.y) > 11));

  return (
    <svg className="chart" viewBox={`0 0 ${width} ${axisY + 6}`} role="img" aria-label={label}>
      {bounds.map(({ name, value }) => (
        <line key={name} className="bound" x1={plot.left} x2={width} y1={valueScale(value)} y2={valueScale(value)} />
      ))}
      {labels.map(({ text, y }) => (
        <text key={y} x={plot.left - 4} y={y + 4} textAnchor="end">
          {text}
        </text>
      ))}
      <polyline points={measured.map((result) => `${x(result)},${y(result)}`).join(" ")} />
      {results.map((result, i) => (
        <path
          key={i}
          className={verdictTones[result.verdict]}
          d={shapes[result.verdict]}
          transform={`translate(${x(result)} ${y(result)})`}
        />
      ))}
      <text x={x(first)} y={axisY} textAnchor={first.at === last.at ? "middle" : "start"}>
        {clockTime(first.at)}
      </text>
      {first.at !== last.at && (
        <text x={x(last)} y={axisY} textAnchor="end">
          {clockTime(last.at)}
        </text>
      )}
    </svg>
  );
}
