for file in package.json version.js; do
  sed 's/1\.4\.2/1.5.0/' "$file" > edited && mv edited "$file"
done
