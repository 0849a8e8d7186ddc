# shellcheck shell=bash
# The CA of the cluster in use, its certificates, and its administrator's token and kubeconfigs.

# An RSA key takes a good part of a second to make.
EC_KEY=(-newkey ec -pkeyopt ec_paramgen_curve:P-256)
# The user as which an API server calls kubelets.
KUBELET_CLIENT=kube-apiserver-kubelet-client

make_pki() {
  local token
  mkdir "$PKI"
  make_certificate "$PKI/ca" "${NAME_PREFIX}sandbox-ca" -newkey rsa:2048
  # This key signs the service accounts' tokens too.
  issue_certificate "$PKI/server" kube-apiserver -newkey rsa:2048 \
    -addext "subjectAltName=IP:127.0.0.1,IP:$HUB,IP:$API_SERVICE,DNS:kubernetes.default.svc"
  issue_certificate "$PKI/kubelet-client" "$KUBELET_CLIENT" "${EC_KEY[@]}" -addext extendedKeyUsage=clientAuth
  token=$(openssl rand -hex 16)
  echo "$token,admin,admin,system:masters" >"$PKI/tokens.csv"
  echo "Authorization: Bearer $token" >"$PKI/admin.header"
}

# make_certificate STEM COMMON_NAME OPENSSL_ARGS...: writes STEM.key and STEM.crt.
make_certificate() { openssl req -x509 -nodes -days 365 -keyout "$1.key" -out "$1.crt" -subj "/CN=$2" "${@:3}"; }

# The same, signed by the CA.
issue_certificate() { make_certificate "$@" -CA "$PKI/ca.crt" -CAkey "$PKI/ca.key" -addext basicConstraints=CA:FALSE; }

# issue_kubelet_certificate STEM NODE ADDRESS
issue_kubelet_certificate() {
  issue_certificate "$1" "system:node:$2" "${EC_KEY[@]}" -addext extendedKeyUsage=serverAuth \
    -addext "subjectAltName=IP:$3,DNS:$2"
}

# kubeconfig NAME URL
kubeconfig() {
  jq -n --arg name "$1" --arg server "$2" --arg ca "$(base64 -w0 "$PKI/ca.crt")" \
    --arg token "$(cut -d, -f1 "$PKI/tokens.csv")" '{
      apiVersion: "v1", kind: "Config", "current-context": $name,
      clusters: [{name: $name, cluster: {server: $server, "certificate-authority-data": $ca}}],
      users: [{name: "admin", user: {token: $token}}],
      contexts: [{name: $name, context: {cluster: $name, user: "admin"}}]}'
}
