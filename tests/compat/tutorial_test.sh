#!/usr/bin/env bash
# A reader who follows the release's tutorial sees what that page shows.
source "$(dirname "$0")/support.sh"

cp -R "$release_source"/{docs,tests} .
# Messages may be reworded, so of the mistake that `weft check` finds only the place is compared.
sed -i -E '/^\$ weft check /{ s/$/ 2>\&1 | cut -d: -f1-3/; n; s/^(weft: [^:]+:[0-9]+):.*/\1/ }' \
  docs/tutorial.md
run_release_specs tests/examples/tutorial_spec.lua
