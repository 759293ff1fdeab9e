#!/usr/bin/env bash
# The release's Lua examples pass the release's own specs.
source "$(dirname "$0")/support.sh"

cp -R "$release_source"/{examples,tests} .
run_release_specs tests/lua/examples/*_spec.lua tests/examples/survivors_spec.lua \
  examples/survivors/*_spec.lua
