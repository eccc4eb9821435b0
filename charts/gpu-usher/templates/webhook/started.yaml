# No pod runs as this account, and it has no rights. It is the parameter of the policies that refuse
# GPU pods in an outage: they apply only while it exists and has the label status.gpu-usher.io/started.
# So a release that never started, or whose namespace or webhook is gone, blocks nothing.
#
# The API server always watches ServiceAccounts. For a kind such as Lease it would start a watch of
# the whole cluster, stop it at an uninstall, and judge the next install by that stale cache.
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "usher.metadata" (list . "-started") | nindent 2 }}
automountServiceAccountToken: false
