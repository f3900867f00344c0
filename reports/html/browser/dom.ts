import { printable } from "../../text.ts";

export const byId = <T extends HTMLElement>(id: string): T => document.getElementById(id) as T;

export const all = <T extends HTMLElement>(selector: string, root: ParentNode = document): T[] =>
  Array.from(root.querySelectorAll<T>(selector));

export function element(tag: string, className: string, ...children: (Node | string)[]): HTMLElement {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.map((child) => (typeof child === "string" ? printable(child) : child)));
  return made;
}
