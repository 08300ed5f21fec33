for file in README.md src/*.mjs; do
  sed 's/getUser\([^R]\)/findUser\1/g' "$file" > edited && mv edited "$file"
done
