// The colour scale. It keeps the theme's text readable, runs one way in lightness, and leaves red for what is wrong.

type Colour = [number, number, number];

const DARK: Colour[] = [
  [38, 36, 82],
  [30, 72, 124],
  [16, 104, 112],
  [78, 118, 44],
];
const LIGHT: Colour[] = [
  [253, 250, 214],
  [200, 234, 190],
  [140, 210, 208],
  [128, 172, 236],
];

export function heatChannels(heat: number, isDark: boolean): number[] {
  const stops = isDark ? DARK : LIGHT;
  const position = Math.min(Math.max(heat, 0), 1) * (stops.length - 1);
  const [low = [], high = []] = stops.slice(Math.min(Math.floor(position), stops.length - 2));
  const share = position - Math.min(Math.floor(position), stops.length - 2);
  return low.map((from, at) => Math.round(from + ((high[at] ?? from) - from) * share));
}

export function heatColour(heat: number, isDark: boolean): string {
  return `rgb(${heatChannels(heat, isDark).join(", ")})`;
}

export function heatGradient(isDark: boolean): string {
  return `linear-gradient(to right, ${[0, 1 / 3, 2 / 3, 1].map((heat) => heatColour(heat, isDark)).join(", ")})`;
}
