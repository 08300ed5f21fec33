#!/bin/sh
set -e
mkdir -p $2
count=0
for file in $(ls $1/*.txt); do
  cp $file $2/$(basename $file).bak
  count=$((count + 1))
done
echo $count
