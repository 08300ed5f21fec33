# There are two runners, and each runs one job at a time, to its end.
# A job is ready once all that it needs has finished.
# Whenever a runner is free, it takes the ready job listed first that may start.
# Jobs with the same lock may not run at the same time.
# Jobs that finish in the same minute all finish before any other starts.
jobs:
  deploy: { minutes: 2, needs: [e2e, docs, unit, scan] }
  e2e: { minutes: 7, needs: [build, seed], lock: db }
  unit: { minutes: 5, needs: [build], lock: db }
  build: { minutes: 4, needs: [fetch] }
  fetch: { minutes: 3 }
  lint: { minutes: 5 }
  seed: { minutes: 4, needs: [fetch], lock: db }
  docs: { minutes: 6, needs: [lint] }
  scan: { minutes: 9, needs: [build] }
