// How many pages `total` items need. An empty list still has one page.
export const pageCount = (total, size) => Math.floor(total / size) + 1;
