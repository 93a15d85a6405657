import { Drawing, element } from "./drawing";

const MARGIN = 16;
const STYLES = [
  "fill",
  "stroke",
  "stroke-width",
  "stroke-dasharray",
  "opacity",
  "font-family",
  "font-size",
  "font-weight",
];

/** The scene as a file that stands alone, with the theme's colours written into it. */
export function asSvg(scene: SVGElement, drawing: Drawing): string {
  const copy = scene.cloneNode(true) as SVGElement;
  const copies = copy.querySelectorAll("rect, path, text");
  scene.querySelectorAll("rect, path, text").forEach((original, at) => {
    const style = getComputedStyle(original);
    STYLES.forEach((name) => copies[at]?.setAttribute(name, style.getPropertyValue(name)));
  });
  copy.querySelectorAll(".reach").forEach((path) => path.remove());
  copy.setAttribute("transform", `translate(${MARGIN},${MARGIN})`);
  const [width, height] = [drawing.width + 2 * MARGIN, drawing.height + 2 * MARGIN];
  const ground = element("rect", { width, height, fill: getComputedStyle(document.body).backgroundColor });
  const svg = element("svg", { width, height, viewBox: `0 0 ${width} ${height}` }, ground, copy);
  return new XMLSerializer().serializeToString(svg);
}
