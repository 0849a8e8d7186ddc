# Runs in the cluster of the binding `lender`, which `make run LENDER=1` makes.
apiVersion: v1
kind: Service
metadata:
  name: notes
spec:
  clusterIP: None
  selector:
    app: notes
  ports:
    - port: 8080
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: notes
spec:
  serviceName: notes
  replicas: 2
  selector:
    matchLabels:
      app: notes
  template:
    metadata:
      labels:
        app: notes
    spec:
      # These two, and the class below, are all that differs from a StatefulSet on the host's own nodes.
      nodeSelector:
        tapestry.io/cluster-binding: lender
      tolerations:
        - key: tapestry.io/vnode
          operator: Exists
      containers:
        - name: notes
          # Elsewhere, use busybox.
          image: sandbox.local/pause:1
          command:
            - sh
            - -c
            - |
              echo "$HOSTNAME started at $(date)" >>/data/index.html
              cat /data/index.html
              trap exit TERM
              httpd -f -p 8080 -h /data &
              wait
          resources:
            requests:
              cpu: 10m
              memory: 16Mi
          volumeMounts:
            - name: data
              mountPath: /data
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        storageClassName: lender-disk
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 1Gi
