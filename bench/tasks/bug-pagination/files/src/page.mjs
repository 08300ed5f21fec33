import { pageCount } from "./count.mjs";

// Pages are numbered from 1. A number out of range gives the nearest page.
export function paginate(items, page, size) {
  const pages = pageCount(items.length, size);
  const current = Math.min(Math.max(page, 1), pages);
  const start = (current - 1) * size;
  return { items: items.slice(start, size), page: current, pages };
}
