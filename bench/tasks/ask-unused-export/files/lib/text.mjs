export const squeeze = (s) => s.replace(/\s+/g, " ");
export const slugify = (s) => squeeze(s).toLowerCase().replaceAll(" ", "-");
export const truncate = (s, n) => s.slice(0, n);
export const capitalize = (s) => s[0].toUpperCase() + s.slice(1);
export const countWords = (s) => s.split(/\s+/).length;
