find . -type f -name '*.tmp' -exec rm {} +
