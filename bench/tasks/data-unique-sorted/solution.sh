sort -u tags.txt > unique.txt
