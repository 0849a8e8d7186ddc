# shellcheck shell=bash
# What `make run LENDER=1` adds: the sandbox's lender, bound with the shipped rights.

bind_lender() {
  local config token
  config=$("$SANDBOX" lender)
  local kubectl=("$SANDBOX" exec kubectl --kubeconfig "$config")
  "${kubectl[@]}" apply -f deploy/bound-cluster-rbac.yaml -f deploy/lender-rbac.yaml >/dev/null
  sed 's/team-a/demo/; s/my-cluster/lender/' deploy/lent-namespace.yaml | "${kubectl[@]}" apply -f - >/dev/null
  token=$("${kubectl[@]}" -n tapestry create token tapestry --duration=24h)

  create /clusterbindings < <(jq --arg token "$token" --arg host "https://$HUB:6443" '{
    metadata: {name: "lender"},
    spec: {
      mountNamespace: "tapestry",
      serviceNamespaces: ["demo"],
      pods: {
        namespaces: ["demo"],
        storageClasses: ["disk"],
        priorityClassName: "tapestry-guest",
        routedCIDRs: ["10.88.0.0/16"],
        hostAPIServer: $host
      }
    },
    kubeconfig: (.users[0].user = {$token} | tojson)
  }' "$config")
}

print_lending_guide() {
  cat <<END

To run a StatefulSet in the lender:

  dev/sandbox exec kubectl -n demo apply -f examples/statefulset.yaml
  dev/sandbox exec kubectl -n demo rollout status statefulset/notes
  dev/sandbox exec kubectl -n demo logs notes-0
END
}
