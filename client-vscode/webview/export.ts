import { svg } from "../../server/includemap/web/elements.js";
import { Drawing } from "./drawing";

const MARGIN = 16;
const STYLES = ["stroke-width", "stroke-dasharray", "opacity", "font-family", "font-size", "font-weight"];

/** A colour in the plain form that every SVG reader knows. A browser may give `color(srgb ...)`. */
function paint(name: string, colour: string): Record<string, string> {
  const pen = new OffscreenCanvas(1, 1).getContext("2d");
  if (!pen || colour === "none") {
    return { [name]: colour };
  }
  pen.fillStyle = colour;
  pen.fillRect(0, 0, 1, 1);
  const [red, green, blue, alpha = 255] = pen.getImageData(0, 0, 1, 1).data;
  return { [name]: `rgb(${red},${green},${blue})`, [`${name}-opacity`]: (alpha / 255).toFixed(2) };
}

/** The scene as a file that stands alone, with the theme's colours written into it. */
export function asSvg(scene: SVGElement, drawing: Drawing): string {
  const copy = scene.cloneNode(true) as SVGElement;
  const copies = copy.querySelectorAll("rect, path, text");
  scene.querySelectorAll("rect, path, text").forEach((original, at) => {
    const style = getComputedStyle(original);
    STYLES.forEach((name) => copies[at]?.setAttribute(name, style.getPropertyValue(name)));
    for (const name of ["fill", "stroke"] as const) {
      Object.entries(paint(name, style[name])).forEach(([key, value]) =>
        copies[at]?.setAttribute(key, value),
      );
    }
  });
  copy.querySelectorAll(".reach").forEach((path) => path.remove());
  copy.setAttribute("transform", `translate(${MARGIN},${MARGIN})`);
  const [width, height] = [drawing.width + 2 * MARGIN, drawing.height + 2 * MARGIN];
  const ground = svg("rect", {
    width,
    height,
    ...paint("fill", getComputedStyle(document.body).backgroundColor),
  });
  const picture = svg("svg", { width, height, viewBox: `0 0 ${width} ${height}` }, ground, copy);
  return new XMLSerializer().serializeToString(picture);
}
