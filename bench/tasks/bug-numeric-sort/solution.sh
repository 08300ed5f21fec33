sed 's/sort()/sort((a, b) => a - b)/' scores.mjs > edited && mv edited scores.mjs
