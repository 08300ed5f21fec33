sed 's|Math.floor.*|Math.max(1, Math.ceil(total / size));|' src/count.mjs > edited && mv edited src/count.mjs
sed 's/(start, size)/(start, start + size)/' src/page.mjs > edited && mv edited src/page.mjs
