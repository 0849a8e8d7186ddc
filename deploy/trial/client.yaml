# A pod in which etcdctl reaches the etcd cluster `orders`. An application would mount the same Secret.
apiVersion: v1
kind: Pod
metadata:
  name: client
spec:
  containers:
    - name: client
      image: quay.io/coreos/etcd:v3.6.18
      # The image has no shell and no sleep. This keeps the pod up by waiting for input.
      command: [etcdctl, watch, --interactive]
      stdin: true
      env:
        - {name: ETCDCTL_ENDPOINTS, value: "https://orders-client.demo.svc:2379"}
        - {name: ETCDCTL_CACERT, value: /tls/ca.crt}
        - {name: ETCDCTL_CERT, value: /tls/tls.crt}
        - {name: ETCDCTL_KEY, value: /tls/tls.key}
      volumeMounts:
        - {name: tls, mountPath: /tls, readOnly: true}
  volumes:
    - name: tls
      secret: {secretName: orders-client-tls}
