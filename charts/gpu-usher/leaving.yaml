# The last values before an uninstall (docs/getting-started/install.md). New GPU pods still get their runtime class and
# tolerations, and nothing that could keep them waiting.
scheduler: {mode: none}
config:
  affinity: never
  deviceClasses: []
