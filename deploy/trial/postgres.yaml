# Postgres for docs/tasks/install-on-kind.md. Its password is public, and it has one replica and no backups.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: postgres
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: postgres
spec:
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: postgres}
  template:
    metadata:
      labels: {app: postgres}
    spec:
      enableServiceLinks: false
      containers:
        - name: postgres
          image: postgres:17-alpine
          env:
            - {name: POSTGRES_USER, value: tapestry}
            - {name: POSTGRES_PASSWORD, value: tapestry}
            - {name: PGDATA, value: /data/postgres}
          # Over TCP, since the server that sets up the database listens on a socket alone.
          readinessProbe:
            exec:
              command: [pg_isready, --host=127.0.0.1, --username=tapestry]
            periodSeconds: 2
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: postgres}
---
apiVersion: v1
kind: Service
metadata:
  name: postgres
spec:
  selector: {app: postgres}
  ports:
    - port: 5432
