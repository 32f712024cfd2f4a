#!/bin/sh
# Prints the C source of the table in assets.h. Usage: embed.sh FILE...
set -eu
echo '#include "tools/display/assets.h"'
echo 'const Asset assets[] = {'
for file; do
  echo "{\"/${file##*/}\", (const unsigned char[]){"
  # ccache does not look into embedded files, so the checksum tells it of a change.
  echo "#embed \"$(realpath "$file")\" // $(cksum <"$file")"
  echo "}, $(wc -c <"$file")},"
done
echo '{}};'
