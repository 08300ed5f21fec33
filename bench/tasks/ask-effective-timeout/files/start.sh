#!/bin/sh
export STAGE=staging
export TIMEOUT=45
exec node src/main.mjs
