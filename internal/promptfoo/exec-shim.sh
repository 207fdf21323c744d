#!/bin/sh
# Written by `gauge import`. It lets gauge call a command that was written for
# promptfoo, which takes three arguments: the prompt, its options and a context.
#
# Usage, as an exec provider with `protocol: jsonl`:  sh THIS_FILE OPTIONS COMMAND...
options=$1
shift
cd "$(dirname "$0")" || exit 1

# Prints the prompt of a JSON request, then a dot that guards its last line break.
prompt_of() {
  printf '%s\n' "$1" | LC_ALL=C awk '{
    rest = substr($0, index($0, "\"prompt\":\"") + 10)
    while (match(rest, /["\\]/) && substr(rest, RSTART, 1) != "\"") {
      printf "%s", substr(rest, 1, RSTART - 1)
      letter = substr(rest, RSTART + 1, 1)
      rest = substr(rest, RSTART + 2)
      if (letter == "u") {
        code = 0
        for (i = 1; i <= 4; i++) code = code * 16 + index("123456789abcdef", tolower(substr(rest, i, 1)))
        rest = substr(rest, 5)
        if (code < 128) printf "%c", code
        else if (code < 2048) printf "%c%c", 192 + int(code / 64), 128 + code % 64
        else printf "%c%c%c", 224 + int(code / 4096), 128 + int(code / 64) % 64, 128 + code % 64
      } else if (at = index("bfnrt", letter)) printf "%s", substr("\b\f\n\r\t", at, 1)
      else printf "%s", letter
    }
    printf "%s.", substr(rest, 1, RSTART - 1)
  }'
}

# Prints text as the inside of a JSON string.
escaped() {
  printf '%s\n' "$1" | LC_ALL=C awk '
    BEGIN {
      for (i = 1; i < 32; i++) escape[sprintf("%c", i)] = sprintf("\\u%04x", i)
      escape["\""] = "\\\""
      escape["\\"] = "\\\\"
    }
    {
      if (NR > 1) printf "\\n"
      for (i = 1; i <= length($0); i++) {
        c = substr($0, i, 1)
        printf "%s", (c in escape) ? escape[c] : c
      }
    }'
}

while IFS= read -r request; do
  prompt=$(prompt_of "$request")
  # The request serves as the context, as both keep the vars under "vars".
  if output=$("$@" "${prompt%.}" "$options" "$request" </dev/null); then
    printf '{"output":"%s"}\n' "$(escaped "$output")"
  else
    printf '{"error":"the command exited with status %s"}\n' "$?"
  fi
done
