# SeaweedFS as the S3 store of docs/tasks/install-on-kind.md. Its keys are public, and its other ports ask for none.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: s3
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 5Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: s3
spec:
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: s3}
  template:
    metadata:
      labels: {app: s3}
    spec:
      enableServiceLinks: false
      containers:
        - name: s3
          image: chrislusf/seaweedfs:4.18
          command:
            - weed
            - mini
            - -dir=/data
            - -ip=127.0.0.1
            - -ip.bind=0.0.0.0
            - -s3.port=9000
            - -s3.port.iceberg=0
            - -admin.ui=false
            - -webdav=false
            - -master.telemetry=false
          env:
            - {name: AWS_ACCESS_KEY_ID, value: tapestry}
            - {name: AWS_SECRET_ACCESS_KEY, value: tapestry-secret}
          readinessProbe:
            httpGet: {path: /healthz, port: 9000}
            periodSeconds: 2
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: s3}
---
apiVersion: v1
kind: Service
metadata:
  name: s3
spec:
  selector: {app: s3}
  ports:
    - port: 9000
