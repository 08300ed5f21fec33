sed 's/\.\.\.DEFAULTS/...structuredClone(DEFAULTS)/' src/defaults.mjs > edited && mv edited src/defaults.mjs
