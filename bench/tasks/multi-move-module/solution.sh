mkdir src/lib
sed 's|\./locale|../locale|' src/money.mjs > src/lib/money.mjs && rm src/money.mjs
for file in src/cart.mjs src/views/receipt.mjs; do
  sed 's|/money|/lib/money|' "$file" > edited && mv edited "$file"
done
