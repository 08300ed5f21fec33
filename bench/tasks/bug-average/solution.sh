sed 's/i = 1/i = 0/' stats.mjs > edited && mv edited stats.mjs
